// Objects and policies for the engine's tests.
import { parsePolicies } from '../../shared/policy/parse.ts';

export const START = Date.parse('2026-06-01T12:00:00Z');

/** As the API server writes them: in whole seconds. */
export const timestamp = (instant: number) => new Date(instant).toISOString().replace(/\.\d+Z$/, 'Z');

export const policySet = (policies: object[], top: object = {}) =>
  parsePolicies(JSON.stringify({ version: 1, mode: 'enforce', ...top, policies }), 'test policies');

export const restartPolicy = (step: object = {}, rest: object = {}) => ({
  name: 'restart',
  when: { symptom: 'crash-loop', restarts: 3 },
  then: { action: 'delete-pod', force: true, ...step },
  ...rest,
});

export const ladderPolicy = (...then: object[]) => ({ name: 'ladder', when: { restarts: 3 }, then });

export const cannotStartPolicy = (then: object, rest: object = {}) => ({
  name: 'cannot-start',
  when: { symptom: ['image-pull', 'not-starting', 'job-stalled'], for: '1m' },
  then,
  ...rest,
});

/** The image says how the simulated kubelet treats a container. `retried` runs well after five crashes, and `needs:100`
 * is killed below a memory limit of 100Mi. */
// prettier-ignore
export type Image =
  | 'good' | 'crash' | 'no-database' | 'missing' | 'huge' | 'finishes' | 'fails' | 'unready' | 'pulling' | 'retried'
  | (string & {});

export const template = (
  name: string,
  image: Image,
  { labels = {}, annotations, sidecar, nativeSidecar, limit, ...spec }: any = {},
) => ({
  metadata: { labels: { app: name, ...labels }, annotations },
  spec: {
    restartPolicy: 'Always',
    containers: [
      {
        name: 'app',
        image,
        resources: {
          requests: { cpu: '250m', memory: limit ? '16Mi' : '128Mi' },
          ...(limit && { limits: { memory: limit } }),
        },
      },
      ...(sidecar ? [{ name: 'proxy', image: sidecar }] : []),
    ],
    ...(nativeSidecar && { initContainers: [{ name: 'proxy', image: nativeSidecar, restartPolicy: 'Always' }] }),
    ...spec,
  },
});

export const ownedBy = ({ apiVersion, kind, metadata }: any) => [
  { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true },
];
