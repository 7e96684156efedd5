// A program that ends with an error of its own, and what kind of error that is.
import type { Culprit } from '../../model/culprit.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { openStdin } from '../edits.ts';
import { describeExitCode, exitUnknown, looksStopped } from '../exit.ts';
import {
  AWS_DENIED,
  CONFIG_INVALID,
  CREDENTIALS_REJECTED,
  DAMAGED_DATA,
  INPUT_CLOSED,
  KUBERNETES_FORBIDDEN,
  LEFTOVER,
  MIGRATION,
  MODULE_MISSING,
  NO_VARIABLE,
  PORT_IN_USE,
} from '../logs/app-errors.ts';
import { type Mounted, mountHolding, mountsOf, pathsIn } from '../mounts.ts';
import { line, type Refinement, type Rule, type Subject } from '../rule.ts';
import { logLines } from './crash.ts';

type Reader = (said: string, subject: Subject) => Refinement | undefined;

const accountOf = (
  { metadata: { namespace }, spec }: Pod,
  field: string | null = null,
): Culprit & { namespace: string } => ({
  kind: 'ServiceAccount',
  namespace,
  name: spec?.serviceAccountName ?? 'default',
  field,
});

const kubernetesForbidden: Reader = (said, { pod }) => {
  if (!KUBERNETES_FORBIDDEN.test(said)) return undefined;
  const [, verb, resource] = /cannot ([a-z]{3,16}) (?:resource \\?")?([a-z/]{1,63})/.exec(said) ?? [];
  const right = verb && resource ? `the right to ${verb} ${resource}` : 'the right that the log names';
  const how = said.includes('cluster scope') ? 'a ClusterRole and a ClusterRoleBinding' : 'a Role and a RoleBinding';
  const blame = accountOf(pod);
  return {
    subcause: 'kubernetes-forbidden',
    blame,
    advice: `Give the service account ${blame.name} ${right}, with ${how}.`,
  };
};

const awsDenied: Reader = (said, { pod, container }) => {
  if (!AWS_DENIED.test(said)) return undefined;
  const blame = accountOf(pod, 'annotations[eks.amazonaws.com/role-arn]');
  const action = /perform:? ([a-z0-9-]{2,40}:[A-Z]\w{1,60})/.exec(said)?.[1];
  const hasRole = container?.spec.env?.some(({ name = '' }) =>
    /^AWS_(?:ROLE_ARN|CONTAINER_CREDENTIALS|ACCESS_KEY)/.test(name),
  );
  const found = { subcause: 'aws-access-denied', blame } as const;
  if (/AssumeRoleWithWebIdentity|WebIdentityErr|InvalidIdentityToken/.test(said)) {
    const subject = `system:serviceaccount:${blame.namespace}:${blame.name}`;
    return {
      ...found,
      advice: `The pod may not assume its role. Have the role's trust policy name this cluster's OIDC provider and ${subject}.`,
    };
  }
  if (hasRole)
    return { ...found, advice: `Allow ${action ?? 'the call in the log'} in the policies of the pod's AWS identity.` };
  const may = action ? ` that allows ${action}` : '';
  return {
    ...found,
    advice: `The pod has no AWS role of its own. Give the service account ${blame.name} one${may}, and then replace the pod.`,
  };
};

const portInUse: Reader = (said, { pod, containers, container }) => {
  if (!PORT_IN_USE.test(said)) return undefined;
  const port = /(?::|\bport |', )(\d{2,5})\b(?![:.]\d)/i.exec(
    said.replace(/\d\d:\d\d:\d\d|\.\w{1,4}:\d{1,5}/g, ''),
  )?.[1];
  const rival = containers.find(
    (other) => other !== container && other.spec.ports?.some(({ containerPort }) => containerPort === Number(port)),
  );
  const holder = rival
    ? `the container ${rival.name}`
    : pod.spec?.hostNetwork
      ? 'something on the node'
      : 'another process of the pod';
  return {
    subcause: 'port-in-use',
    advice: `${port ? `Port ${port}` : 'Its port'} is taken by ${holder}. Move one of the two to another port.`,
    newPodHelps: pod.spec?.hostNetwork ? 'maybe' : 'no',
  };
};

/** The mount that holds a path in the error. Where the error has no path, the only writable one that it could be. */
function mountBehind(said: string, mounts: readonly Mounted[], likely: Mounted['outlives']): Mounted | undefined {
  const paths = pathsIn(said);
  const holding = mountHolding(paths, mounts);
  if (holding) return holding;
  const lasting = mounts.find(({ outlives }) => outlives === 'pod');
  if (likely === 'pod' && lasting) return lasting;
  return paths.length > 0 ? undefined : (lasting ?? mounts.find(({ outlives }) => outlives === 'container'));
}

const leftOnVolume: Reader = (said, { pod, container }) => {
  const isDamaged = DAMAGED_DATA.test(said);
  if (!container || (!isDamaged && !LEFTOVER.test(said))) return undefined;
  const mount = mountBehind(said, mountsOf(pod, container.spec), isDamaged ? 'pod' : 'container');
  if (mount?.outlives === 'container') {
    return {
      subcause: 'emptydir-leftover',
      evidence: [line('spec', `${mount.path} is an emptyDir`)],
      advice: `An earlier run left something in ${mount.path}, an \`emptyDir\`, which outlives restarts. A new pod starts with an empty one. For a lasting fix, make the start-up tolerate it.`,
    };
  }
  if (mount?.outlives !== 'pod') return undefined;
  const { path, claim } = mount;
  return {
    subcause: 'data-on-volume',
    blame:
      claim === undefined
        ? undefined
        : { kind: 'PersistentVolumeClaim', namespace: pod.metadata.namespace, name: claim, field: null },
    evidence: [
      line('spec', `${path} is ${claim === undefined ? 'a volume that outlives the pod' : `the claim ${claim}`}`),
    ],
    advice: `The program cannot use what it finds in ${path}. Take a snapshot of the volume, and then repair or restore the data as its log says.`,
    newPodHelps: 'no',
  };
};

const inputClosed: Reader = (said, { container }) => {
  if (!container || container.spec.stdin || !INPUT_CLOSED.test(said)) return undefined;
  return {
    edit: openStdin(container),
    advice: 'The program waits on stdin and finds it closed. Set `stdin: true` on the container.',
    newPodHelps: 'no',
  };
};

const worded =
  (pattern: RegExp, refinement: Refinement): Reader =>
  (said) =>
    pattern.test(said) ? refinement : undefined;

/** The narrower go first: almost any error can also be worded as a bad setting. */
const READERS: readonly Reader[] = [
  kubernetesForbidden,
  awsDenied,
  worded(CREDENTIALS_REJECTED, {
    subcause: 'credentials-rejected',
    advice:
      'The service answers, and refuses the credentials. Put the ones that it expects into the Secret that holds them.',
  }),
  portInUse,
  worded(MODULE_MISSING, {
    subcause: 'module-missing',
    advice: 'The image lacks the module that the log names. Add it to the dependencies that the build installs.',
    newPodHelps: 'no',
  }),
  worded(MIGRATION, {
    subcause: 'migration',
    advice:
      "The database's schema is not the one that this version needs. Run the migrations, or repair the one that the log names.",
    newPodHelps: 'no',
  }),
  leftOnVolume,
  inputClosed,
  worded(NO_VARIABLE, { subcause: 'config-invalid', advice: 'Set the environment variable that the log names.' }),
  worded(CONFIG_INVALID, { subcause: 'config-invalid', advice: 'Set or correct the setting that the log names.' }),
];

export const appError: Rule = (subject) => {
  const { exit, log, who } = subject;
  // Without a log, exit 1 could as well be a wrong architecture or a dependency.
  if (!log || exit?.exitCode === undefined || looksStopped(exit) || exitUnknown(exit)) return undefined;
  const quoted = logLines(subject);
  const said = (log.error.length > 0 ? log.error : log.lastWords).join(' ');
  const { evidence = [], ...kind } =
    READERS.reduce<Refinement | undefined>((found, read) => found ?? read(said, subject), undefined) ?? {};
  return {
    cause: 'app-error',
    summary: `${who} exits with ${describeExitCode(exit.exitCode)}${log.tail.length === 0 ? ' and logs nothing' : ''}.`,
    evidence: [...quoted, ...evidence],
    ...kind,
  };
};
