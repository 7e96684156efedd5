// A Node's patients are the pods that are stuck on it, each as its own workload's reading has it.
import { inContext, NEXT_STEPS } from '../../diagnosis/next-step.ts';
import { howToReplace } from '../../diagnosis/node-replacement.ts';
import { podTroubles } from '../../diagnosis/trouble.ts';
import type { Scope } from '../../model/incident.ts';
import { ownerOf } from '../../model/kubernetes/meta.ts';
import type { KubeNode } from '../../model/kubernetes/node.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import type { Patient } from '../../model/view.ts';
import { workloadId } from '../../model/workload.ts';
import { safeLine } from '../../redaction/text.ts';
import { clusterTime, type ReadOptions } from '../options.ts';
import { isNodesVictim } from './other-nodes.ts';
import { scopesOf } from './locate.ts';
import { OwnerReader } from './owners.ts';

const MOST_WORKLOADS_READ = 10;

/** Pods that only crash, or have ended, are not the node's doing. */
const cannotStart = (pod: Pod, now: number): boolean =>
  podTroubles(pod, now).some(({ symptom }) => symptom === 'not-starting' || symptom === 'image-pull');

function aboutTheNode(patient: Patient, node: KubeNode, context: string | undefined): Patient {
  const { name } = node.metadata;
  const { diagnosis, ref } = patient;
  return {
    ...patient,
    revision: '',
    diagnosis: {
      ...diagnosis,
      summary: safeLine(
        `${name} breaks the pods that it is given, such as ${ref.name} in ${ref.namespace}. ${diagnosis.summary}`,
        400,
      ),
      advice: howToReplace(node),
      command: inContext(NEXT_STEPS.node({ kind: 'node', namespace: '', name, node: name }), context),
    },
  };
}

export async function readNodePatients(
  options: ReadOptions,
  node: KubeNode,
  patientsOf: (scope: Scope) => Promise<readonly Patient[]>,
): Promise<Patient[]> {
  const { api, context, name: cluster } = options.cluster;
  const { name } = node.metadata;
  const pods = await api.list('Pod', { fieldSelector: `spec.nodeName=${name}` });
  const stuck = pods.filter((pod) => cannotStart(pod, clusterTime(options)) && ownerOf(pod)?.kind !== 'DaemonSet');
  const owners = new OwnerReader(api);
  const scopes = (await Promise.all(stuck.map((pod) => scopesOf(options, pod, owners)))).flat();
  const distinct = [...new Map(scopes.map((scope) => [workloadId(cluster, scope), scope])).values()];
  const found = await Promise.all(distinct.slice(0, MOST_WORKLOADS_READ).map(patientsOf));
  return found
    .flat()
    .filter((patient) => isNodesVictim(patient) && patient.pod?.spec?.nodeName === name)
    .map((patient) => aboutTheNode(patient, node, context));
}
