/** What a command may name. All of it comes from the cluster, so all of it is quoted. */
export interface Target {
  /** In lower case, as kubectl takes it. Always one of the built-in kinds. */
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly container?: string;
  readonly node?: string;
  readonly selector?: string;
  /** Whether the log that matters is the one before the current run. */
  readonly previous?: boolean;
}

const inQuotes = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export function quote(word: string): string {
  // No real name starts with a dash or holds a space or control character; kubectl would read the first as a flag.
  const plain = word.slice(0, 253).replace(/^-|[^!-~]/g, '_');
  return /^[\w.:/=@-]+$/.test(plain) ? plain : inQuotes(plain);
}

const kubectl = ({ namespace }: Target, rest: string): string =>
  `kubectl ${namespace ? `-n ${quote(namespace)} ` : ''}${rest}`;
const describe = (target: Target): string => kubectl(target, `describe ${target.kind} ${quote(target.name)}`);

/** Commands to paste. Only `delete` changes anything, and it is offered only where that is the cure. */
export const NEXT_STEPS = {
  describe,
  logs: (target) =>
    kubectl(
      target,
      `logs ${quote(target.name)} ${target.container ? `-c ${quote(target.container)}` : '--all-containers'}${target.previous ? ' --previous' : ''}`,
    ),
  spec: (target) => kubectl(target, `get ${target.kind} ${quote(target.name)} -o yaml`),
  node: (target) => (target.node ? `kubectl describe node ${quote(target.node)}` : describe(target)),
  nodes: () => 'kubectl get nodes -L kubernetes.io/arch,kubernetes.io/os',
  'node-pods': (target) =>
    target.node
      ? `kubectl get pods -A -o wide --field-selector ${quote(`spec.nodeName=${target.node}`)}`
      : describe(target),
  pods: (target) => kubectl(target, `get pods -o wide${target.selector ? ` -l ${quote(target.selector)}` : ''}`),
  placement: () => 'kubectl describe nodes',
  services: (target) => kubectl(target, 'get services,endpointslices'),
  volumes: (target) => kubectl(target, 'get persistentvolumeclaims,persistentvolumes,storageclasses'),
  config: (target) => kubectl(target, 'get secrets,configmaps'),
  claims: (target) => kubectl(target, 'describe persistentvolumeclaims'),
  quota: (target) => kubectl(target, 'describe resourcequotas,limitranges'),
  accounts: (target) => kubectl(target, 'get serviceaccounts'),
  webhooks: () => 'kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations',
  delete: (target) => kubectl(target, `delete ${target.kind} ${quote(target.name)}`),
} satisfies Record<string, (target: Target) => string>;

export type NextStep = keyof typeof NEXT_STEPS;

/** So that a command which is pasted hours later, into another shell, goes to the cluster that it is about. */
export const inContext = (command: string, context: string | undefined): string =>
  context === undefined ? command : command.replace(/^kubectl /, () => `kubectl --context ${quoteText(context)} `);

/** Unlike a name in a cluster, a context or a path may hold spaces. */
export const quoteText = (text: string): string => (/^[\w./][ -~]* /.test(text) ? inQuotes(text) : quote(text));

/** A patch is JSON, in which only text from the cluster can be other than ASCII. */
export function patchCommand(target: Target, patch: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const json = JSON.stringify(patch).replace(/[^ -~]/g, escaped);
  return kubectl(target, `patch ${quote(target.kind)} ${quote(target.name)} -p ${inQuotes(json)}`);
}
