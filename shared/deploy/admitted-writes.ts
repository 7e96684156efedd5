// For each action, in CEL, the writes that it makes. A request is admitted if it fits one of an enabled action's.
import type { ActionName } from '../model/action-traits.ts';
import { ANNOTATIONS } from '../model/annotations.ts';
import { QUARANTINE } from '../model/quarantine.ts';

const list = (words: readonly string[]): string => `[${words.map((word) => `'${word}'`).join(', ')}]`;
const allOf = (...conditions: string[]): string => `(${conditions.join(' && ')})`;

/** Whether two objects agree in all but these fields. */
const sameBut = (now: string, before: string, ...fields: string[]): string =>
  allOf(
    `${now}.all(k, k in ${list(fields)} || (k in ${before} && ${now}[k] == ${before}[k]))`,
    `${before}.all(k, k in ${list(fields)} || k in ${now})`,
  );

const unchanged = (path: string, empty: string): string =>
  `object.${path}.orValue(${empty}) == oldObject.${path}.orValue(${empty})`;

/** The API server itself counts a DaemonSet's templates in the second. */
const isOurs = "k.startsWith('podmedic/') || k == 'deprecated.daemonset.template.generation'";

const templateIn = (root: string): string =>
  `dyn(request.resource.resource == 'cronjobs' ? ${root}.spec.jobTemplate.spec.template : ${root}.spec.template)`;

const containersOf = (template: string): string =>
  `${template}.spec.containers + ${template}.spec.?initContainers.orValue([])`;

/** CEL works out a variable only when an expression reads it. */
export const VARIABLES = Object.entries({
  write:
    "request.operation + ' ' + request.resource.resource + (request.?subResource.orValue('') == '' ? '' : '/' + request.subResource)",
  spec: 'dyn(object.spec)',
  oldSpec: 'dyn(oldObject.spec)',
  notes: 'object.metadata.?annotations.orValue({})',
  oldNotes: 'oldObject.metadata.?annotations.orValue({})',
  keepsMetadata: allOf(
    unchanged('metadata.?labels', '{}'),
    unchanged('metadata.?ownerReferences', '[]'),
    `variables.notes.all(k, ${isOurs} || (k in variables.oldNotes && variables.notes[k] == variables.oldNotes[k]))`,
    `variables.oldNotes.all(k, ${isOurs} || k in variables.notes)`,
  ),
  keepsFinalizers: unchanged('metadata.?finalizers', '[]'),
  template: templateIn('object'),
  oldTemplate: templateIn('oldObject'),
  containers: containersOf('variables.template'),
  oldContainers: containersOf('variables.oldTemplate'),
  volumes: 'variables.template.spec.?volumes.orValue([])',
  oldVolumes: 'variables.oldTemplate.spec.?volumes.orValue([])',
}).map(([name, expression]) => ({ name, expression }));

const request = (operation: string, ...resources: string[]): string =>
  `variables.write in ${list(resources.map((resource) => `${operation} ${resource}`))}`;

const update = (resources: string[], ...conditions: string[]): string =>
  allOf(request('UPDATE', ...resources), 'variables.keepsMetadata', 'variables.keepsFinalizers', ...conditions);

const specBut = (...fields: string[]): string => sameBut('variables.spec', 'variables.oldSpec', ...fields);

const ROLLED_OUT = ['deployments', 'statefulsets', 'daemonsets'];
const SCALED = ['deployments', 'statefulsets', 'replicasets', 'replicationcontrollers'];
const PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe'];

/** Of a container `c`, and the same one before, `o`. A probe could run a command, and a mount could show a Secret. */
const isSameProgram = allOf(
  'o.name == c.name',
  sameBut('c', 'o', 'resources', 'stdin', 'tty', 'volumeMounts', ...PROBES),
  `${list(PROBES)}.all(p, !(p in c) || !has(c[p].exec) || ${list(PROBES)}.exists(q, q in o && has(o[q].exec) && o[q].exec == c[p].exec))`,
  'c.?volumeMounts.orValue([]).all(m, m in o.?volumeMounts.orValue([]) || variables.volumes.exists(v, v.name == m.name && has(v.emptyDir)))',
);

const IS_ONLY_FIXED = allOf(
  sameBut('variables.template', 'variables.oldTemplate', 'spec'),
  sameBut(
    'variables.template.spec',
    'variables.oldTemplate.spec',
    'containers',
    'initContainers',
    'volumes',
    'resources',
  ),
  'variables.containers.map(c, c.name) == variables.oldContainers.map(c, c.name)',
  'size(variables.template.spec.containers) == size(variables.oldTemplate.spec.containers)',
  `variables.containers.all(c, variables.oldContainers.exists(o, ${isSameProgram}))`,
  'variables.volumes.all(v, v in variables.oldVolumes || has(v.emptyDir))',
);

const taintsOf = (spec: string): string =>
  `${spec}.?taints.orValue([]).filter(t, t.key != '${QUARANTINE.key}' || t.effect != '${QUARANTINE.effect}')`;

const DELETE_POD = request('DELETE', 'pods');
const MARK_POD_FAILED = update(['pods/status'], "object.status.phase == 'Failed'");
const FAIL_POD = [update(['pods'], specBut('activeDeadlineSeconds')), MARK_POD_FAILED];

export const ADMITTED_WRITES: Readonly<Record<ActionName, readonly string[]>> = {
  notify: [],
  'delete-pod': [DELETE_POD, MARK_POD_FAILED],
  'evict-pod': [request('CREATE', 'pods/eviction')],
  'fail-job': [...FAIL_POD, update(['jobs'], specBut('activeDeadlineSeconds'))],
  'fail-pod': FAIL_POD,
  // The older revision is not at hand, so any template passes.
  rollback: [DELETE_POD, update(ROLLED_OUT, specBut('template'))],
  'scale-to-zero': [
    update(
      SCALED.map((resource) => `${resource}/scale`),
      'object.?spec.?replicas.orValue(0) == 0',
    ),
    update(
      SCALED.map((resource) => `${resource}/status`),
      'object.status == oldObject.status',
    ),
  ],
  'suspend-cronjob': [update(['cronjobs'], specBut('suspend'))],
  'remove-finalizers': [
    allOf(
      request('UPDATE', 'pods'),
      'variables.keepsMetadata',
      // The API server lets no finalizer be added to such a pod.
      'has(oldObject.metadata.deletionTimestamp)',
      specBut(),
    ),
  ],
  'apply-fix': [
    DELETE_POD,
    update(ROLLED_OUT, specBut('template'), IS_ONLY_FIXED),
    update(
      ['cronjobs'],
      specBut('jobTemplate'),
      sameBut('variables.spec.jobTemplate', 'variables.oldSpec.jobTemplate', 'spec'),
      sameBut('variables.spec.jobTemplate.spec', 'variables.oldSpec.jobTemplate.spec', 'template'),
      IS_ONLY_FIXED,
    ),
  ],
  'resize-pod': [update(['pods/resize'])],
  // The failed Job is not at hand either, so a Job with any template passes.
  'rerun-job': [
    allOf(request('CREATE', 'jobs'), `'${ANNOTATIONS.rerunOf}' in variables.notes`),
    update(['jobs'], specBut('suspend')),
    update(['cronjobs/status']),
  ],
  'quarantine-node': [
    DELETE_POD,
    update(['nodes'], specBut('taints'), `${taintsOf('variables.spec')} == ${taintsOf('variables.oldSpec')}`),
  ],
};
