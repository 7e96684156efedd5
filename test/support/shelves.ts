/** Objects in memory, as `podmedic diagnose` goes through them. */
export const shelvesOf = (all: (kind: string) => any[]) => ({
  each: all,
  find: (kind: string, namespace: string, name: string) =>
    all(kind).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
});
