import { before, conditionsIn, type Dated, type Made, metadataIn } from './description.ts';
import type { Fields } from './fields.ts';
import { podSpecIn } from './pod-spec.ts';

function templateIn(fields: Fields): Made {
  const template = fields.within('Pod Template');
  return {
    metadata: { labels: template.pairs('Labels'), annotations: template.pairs('Annotations') },
    spec: podSpecIn(template),
  };
}

const counted = (fields: Fields, key: string, word: string): number | undefined =>
  fields.number(key, new RegExp(String.raw`(\d{1,9}) ${word}`));

/** Conditions are printed without their times, and Events last for an hour. */
function datedConditions(described: Dated): Made[] {
  const { fields, events } = described;
  const refusal = events.find(({ reason }) => reason === 'FailedCreate');
  const moved =
    before(described, events.findLast(({ reason }) => reason === 'ScalingReplicaSet')?.age) ??
    fields.time('CreationTimestamp');
  return conditionsIn(fields).map((condition) => ({
    ...condition,
    lastUpdateTime: moved,
    lastTransitionTime: before(described, refusal?.firstAge) ?? moved,
    message: condition.type === 'ReplicaFailure' ? condition.reason : undefined,
  }));
}

function controller(described: Dated, spec: Made, status: Made): Made {
  const { fields } = described;
  return {
    metadata: metadataIn(described),
    spec: { selector: { matchLabels: fields.pairs('Selector') }, template: templateIn(fields), ...spec },
    status: { conditions: datedConditions(described), ...status },
  };
}

export function deploymentIn(described: Dated): Made {
  const count = (word: string): number | undefined => counted(described.fields, 'Replicas', word);
  const paused = conditionsIn(described.fields).some(({ reason }) => reason === 'DeploymentPaused');
  const status = { replicas: count('total'), updatedReplicas: count('updated'), readyReplicas: count('available') };
  return controller(described, { replicas: count('desired'), paused }, status);
}

export function replicaSetIn(described: Dated): Made {
  const count = (word: string): number | undefined => counted(described.fields, 'Replicas', word);
  return controller(described, { replicas: count('desired') }, { replicas: count('current') });
}

export function statefulSetIn(described: Dated): Made {
  const { fields } = described;
  const partition = fields.within('Update Strategy').number('Partition');
  const updateStrategy = { type: fields.text('Update Strategy'), rollingUpdate: { partition } };
  const status = {
    replicas: counted(fields, 'Replicas', 'total'),
    readyReplicas: counted(fields, 'Pods Status', 'Running'),
  };
  return controller(described, { replicas: counted(fields, 'Replicas', 'desired'), updateStrategy }, status);
}

export function daemonSetIn(described: Dated): Made {
  const count = (key: string): number | undefined => described.fields.number(key);
  return controller(
    described,
    {},
    {
      desiredNumberScheduled: count('Desired Number of Nodes Scheduled'),
      currentNumberScheduled: count('Current Number of Nodes Scheduled'),
      updatedNumberScheduled: count('Number of Nodes Scheduled with Up-to-date Pods'),
      numberReady: count('Number of Nodes Scheduled with Available Pods'),
    },
  );
}

/** A Job's conditions are not printed. Its Events tell how it ended, for as long as they last. */
export function jobIn(described: Dated): Made {
  const { fields, events } = described;
  const count = (word: string): number | undefined => counted(fields, 'Pods Statuses', word);
  const [startTime, completionTime] = [fields.time('Start Time'), fields.time('Completed At')];
  const [active, failed = 0] = [count('(?:Active|Running)'), count('Failed')];
  const failure = events.find(({ reason }) =>
    /^(?:BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy)$/.test(reason),
  );
  const hasFailed = failure !== undefined || (!active && failed > (fields.number('Backoff Limit') ?? 6));
  const { reason = 'BackoffLimitExceeded', message, age } = failure ?? {};
  const end = completionTime
    ? { type: 'Complete' }
    : hasFailed && { type: 'Failed', reason, message, lastTransitionTime: before(described, age) ?? startTime };
  const spec = {
    suspend: fields.text('Suspend') === 'true',
    parallelism: fields.number('Parallelism'),
    activeDeadlineSeconds: fields.number('Active Deadline Seconds'),
  };
  const status = {
    startTime,
    completionTime,
    active,
    failed,
    succeeded: count('Succeeded'),
    conditions: end ? [{ ...end, status: 'True' }] : [],
  };
  return {
    ...controller(described, spec, status),
    metadata: { ...metadataIn(described), creationTimestamp: startTime },
  };
}

export function cronJobIn(described: Dated): Made {
  const { fields } = described;
  return {
    metadata: metadataIn(described),
    spec: {
      ...{ schedule: fields.text('Schedule'), concurrencyPolicy: fields.text('Concurrency Policy') },
      suspend: fields.text('Suspend')?.toLowerCase() === 'true',
      jobTemplate: { spec: { template: templateIn(fields) } },
    },
    status: { lastScheduleTime: fields.time('Last Schedule Time'), active: fields.text('Active Jobs')?.split(',') },
  };
}
