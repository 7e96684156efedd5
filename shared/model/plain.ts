/** The fields of a class, as plain data. client-node declares Kubernetes' objects as classes that have no behaviour. */
export type Plain<T> = T extends Date ? T : T extends object ? { [Key in keyof T]: Plain<T[Key]> } : T;
