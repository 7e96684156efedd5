const MB = 1024 * 1024;

export const LIMITS = {
  /** Of all input together, in bytes. */
  input: 512 * MB,
  /** Of one object, in characters. The API server stores none over 1.5 MB. */
  object: 8 * MB,
  objects: 500_000,
  depth: 100,
  /** Of the `kubectl describe` text in one file, and of one of its lines. The rest of a line is passed over. */
  text: 32 * MB,
  line: 16 * 1024,
} as const;

export const megabytes = (bytes: number): string => `${Math.round(bytes / MB)} MB`;

export const HOW_TO_SAVE =
  'Save the objects with "kubectl get pods,jobs,events -o json", or with their logs by "kubectl cluster-info dump -n NAMESPACE".';

export const SAVE_AGAIN = 'Save it again, without editing it or mixing in other output.';
