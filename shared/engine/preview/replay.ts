// What a set of policies would have done in a recorded incident, from the evidence that was saved then.
import * as z from 'zod';
import { workByDiagnosis } from '../../diagnosis/work.ts';
import { CAUSES, type Diagnosis, isOptIn, SYMPTOMS } from '../../model/diagnosis.ts';
import type { Evidence } from '../../model/evidence.ts';
import { UNKNOWN_HEALTH } from '../../model/impact.ts';
import type { IncidentRecord } from '../../model/incident.ts';
import { controllerSchema } from '../../model/kubernetes/controller.ts';
import { type KubeObject, refOf } from '../../model/kubernetes/meta.ts';
import { podSchema } from '../../model/kubernetes/pod.ts';
import type { PolicySet } from '../../model/policy.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import { REMEDIES } from '../../model/remedy.ts';
import { subcausesOf } from '../../model/subcause.ts';
import type { Owner, Patient } from '../../model/view.ts';
import { matchPolicy } from '../read/match-policy.ts';
import { ownerRefOf } from '../read/owners.ts';
import type { Round } from '../read/round.ts';
import { WorkloadState } from '../state/workload-state.ts';
import type { Prediction } from './prediction.ts';
import { NO_STATE, rehearseRounds } from './rehearse.ts';

/** These guards look at a workload's revisions or its other pods, which evidence does not hold. */
const NEEDS_THE_CLUSTER: Readonly<Record<string, string>> = {
  'no-healthy-revision': 'roll it back, if an older revision was healthy then',
  'rollout-under-way': 'roll it back, if an older revision was healthy then',
  'peer-down': 'remove it, if the other pods were up then',
};

function ownersIn(objects: readonly KubeObject[], subject: KubeObject): Owner[] {
  const owners: Owner[] = [];
  for (let ref = ownerRefOf(subject); ref && owners.length < objects.length;) {
    const { uid } = ref;
    const object = objects.find(({ metadata }) => metadata.uid === uid);
    owners.push({ ref, object: object && controllerSchema.parse(object) });
    ref = object && ownerRefOf(object);
  }
  return owners;
}

function diagnosisIn({ diagnosis }: Evidence): Diagnosis {
  return {
    ...diagnosis,
    symptom: z.enum(SYMPTOMS).catch('not-starting').parse(diagnosis.symptom),
    cause: z.enum(CAUSES).catch('unknown').parse(diagnosis.cause),
    subcause: subcausesOf(diagnosis.cause).find((known) => known === diagnosis.subcause),
    remedy: z.enum(REMEDIES).catch('person').parse(diagnosis.remedy),
    since: Date.parse(diagnosis.since),
    waiting: false,
    stuck: true,
    advice: '',
    command: '',
    newPodHelps: 'maybe',
  };
}

async function roundFrom(
  incident: IncidentRecord,
  evidence: Evidence,
  policies: PolicySet,
): Promise<Round | undefined> {
  const [object] = evidence.objects;
  if (!object) return undefined;
  const cluster = { name: incident.cluster };
  const now = Date.parse(evidence.savedAt);
  const pod = object.kind === 'Pod' ? podSchema.parse(object) : undefined;
  const owners = ownersIn(evidence.objects, object);
  const namespace = evidence.objects.find(({ kind }) => kind === 'Namespace');
  const diagnosis = diagnosisIn(evidence);
  const seen = { events: [], notes: [], logs: [] };
  const work = pod && workByDiagnosis({ ...seen, pod }, [diagnosis], now);
  const signs = isOptIn(diagnosis)
    ? { troubles: [], suspicions: [diagnosis] }
    : { troubles: [diagnosis], suspicions: [] };
  const member = { ref: refOf(object), object, pod, owners, revision: '', ...signs, work };
  const patient: Patient = {
    ...member,
    observation: pod ? { ...seen, pod } : { ...seen, job: controllerSchema.parse(object) },
    ...matchPolicy(member, [diagnosis], { policies, cluster, namespace, now }),
  };
  const top = owners.length > 0 ? owners.at(-1)?.object : controllerSchema.parse(object);
  const view = {
    scope: incident.scope,
    top,
    deleted: false,
    namespace,
    members: [member],
    jobs: [],
    replicaSets: [],
    revisions: [],
  };
  const state = await WorkloadState.load(NO_STATE, cluster.name, incident.scope);
  const memory = { troubledSince: {}, causes: [], replacements: new Map(), marks: [] };
  return {
    cluster,
    policies,
    state,
    view,
    everyMember: [member],
    patients: [patient],
    health: UNKNOWN_HEALTH,
    triggers: new Map(),
    referrals: [],
    memory,
    now,
    skew: 0,
  };
}

/** The verdict when the incident opened or, if it was not due by then, at its last evidence. Undefined without any. */
export async function replay(
  incident: IncidentRecord,
  store: EvidenceStore,
  policies: PolicySet,
): Promise<Prediction | undefined> {
  let verdict: Prediction | undefined;
  for (const entry of new Set([incident.evidence[0], incident.evidence.at(-1)])) {
    const evidence = entry && (await store.load(entry.key));
    const round = evidence && (await roundFrom(incident, evidence, policies));
    verdict = (round && rehearseRounds([round])[0]) ?? verdict;
    if (verdict && verdict.outcome !== 'not-due') break;
  }
  const reason = NEEDS_THE_CLUSTER[verdict?.code ?? ''];
  return verdict && reason !== undefined ? { ...verdict, outcome: 'act', code: null, reason } : verdict;
}
