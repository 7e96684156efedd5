/** Where things are in a pod of `podmedic run`. The Dockerfile, `manifests --run` and the chart agree on these. */
export const IN_POD = {
  command: ['node', '/app/dist/podmedic.mjs'],
  /** Below the volume's root, which belongs to root and may hold lost+found. */
  state: '/var/lib/podmedic/state',
} as const;
