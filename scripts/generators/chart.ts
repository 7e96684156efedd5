// What the Helm chart takes from the code, so that its rights and those of the CDK's clusters cannot drift.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { admissionSpec } from '../../shared/deploy/admission-policy.ts';
import { ADMITTED_WRITES } from '../../shared/deploy/admitted-writes.ts';
import { runRules, writeRulesOf } from '../../shared/deploy/rbac.ts';
import { RUN_POD } from '../../shared/deploy/run-manifests.ts';
import { REQUESTS_PER_SECOND } from '../../shared/model/request-limit.ts';
import { ACTIONS, touchesCluster } from '../../shared/model/action-traits.ts';
import { destinationSchema } from '../../shared/model/destination.ts';
import { BUILT_IN_POLICIES_YAML } from '../../shared/policy/built-in.ts';

const WRITING = ACTIONS.filter((action) => touchesCluster({ action }));

const fromSource = {
  note: 'Made by "npm run generate".',
  reads: runRules(ACTIONS, []),
  actions: Object.fromEntries(
    WRITING.map((action) => [action, { ...writeRulesOf(action), admitted: ADMITTED_WRITES[action] }]),
  ),
  admissionSpec: admissionSpec('SUBJECT', 'OWN_NAMESPACE', 'ADMITTED'),
  pod: RUN_POD,
};

const text = z.string();
const names = z.array(text.min(1));
const texts = z.record(text, text);
const anyMapping = z.looseObject({});

/** `run` checks the policies and the buttons itself, with better messages than a JSON Schema gives. */
const valuesSchema = z.strictObject({
  global: anyMapping.optional(),
  enabled: z.boolean().optional(),
  image: z.strictObject({
    repository: text,
    tag: z.union([text, z.int()]),
    digest: text.regex(/^(sha256:[0-9a-f]{64})?$/),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  }),
  imagePullSecrets: names,
  clusterName: text,
  enforce: z.boolean(),
  actions: z.array(z.enum(WRITING)),
  writeNamespaces: z.array(text.regex(/^[a-z0-9][a-z0-9-]*$/)),
  admissionPolicy: z.boolean(),
  policies: z.union([text.min(1), anyMapping]).nullish(),
  destinations: z.array(
    z.looseObject({ name: text, type: z.enum(destinationSchema.options.map(({ shape }) => shape.type.value)) }),
  ),
  links: z.array(z.strictObject({ name: text, url: text })),
  runbookHosts: names,
  slackButtons: anyMapping.nullish(),
  existingSecrets: names,
  maxRequestsPerSecond: z.int().min(REQUESTS_PER_SECOND.least).max(REQUESTS_PER_SECOND.most).nullish(),
  retention: text,
  persistence: z.strictObject({ size: text, storageClass: text, existingClaim: text }),
  resources: anyMapping,
  nodeSelector: texts,
  tolerations: z.array(anyMapping),
  priorityClassName: text,
  podLabels: texts,
  podAnnotations: texts,
  serviceAccountAnnotations: texts,
  monitoring: z.strictObject({
    byNamespace: z.boolean(),
    serviceMonitor: z.boolean(),
    alertRules: z.boolean(),
    dashboard: z.boolean(),
    labels: texts,
  }),
});

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
const example = (name: string): string =>
  readFileSync(new URL(`../../examples/monitoring/${name}`, import.meta.url), 'utf8');

export const files = (): Record<string, string> => ({
  'chart/values.schema.json': asJson(z.toJSONSchema(valuesSchema, { target: 'draft-7' })),
  'chart/generated/from-source.json': asJson(fromSource),
  'chart/generated/policies.yaml': BUILT_IN_POLICIES_YAML,
  'chart/generated/alerts.yaml': example('alerts.yaml'),
  'chart/generated/dashboard.json': example('dashboard.json'),
});
