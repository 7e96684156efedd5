// Made by "npm run generate" from shared/model/action-traits.ts.

/** What a policy can do. */
export type ActionName =
  | 'notify'
  | 'delete-pod'
  | 'evict-pod'
  | 'fail-job'
  | 'fail-pod'
  | 'rollback'
  | 'scale-to-zero'
  | 'suspend-cronjob'
  | 'remove-finalizers'
  | 'apply-fix'
  | 'resize-pod'
  | 'rerun-job'
  | 'quarantine-node';
