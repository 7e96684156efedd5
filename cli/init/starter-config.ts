// The config that `init` writes. It is text and not data, as its comments are half of its use.
import { stringify } from 'yaml';
import { checkAuthenticationMode, type ClusterFacts } from '../../shared/deploy/cluster-checks.ts';
import { CLUSTERS_PER_STACK, DEFAULT_ACTIONS } from '../../shared/deploy/settings.ts';
import { ACTIONS, touchesCluster } from '../../shared/model/action-traits.ts';
import { DEFAULT_DEPLOYMENT_NAME } from '../../shared/model/deployment.ts';

const OTHER_ACTIONS = ACTIONS.filter((action) => touchesCluster({ action }) && !DEFAULT_ACTIONS.includes(action));

export const POLICY_FILE = 'policies.yaml';

export interface FoundCluster {
  readonly facts: ClusterFacts;
  /** Undefined if IAM would not say. */
  readonly hasOidcProvider: boolean | undefined;
  /** Where its functions must run in its VPC: the subnets from which they can reach AWS. */
  readonly subnets?: readonly string[];
}

/** Quoted where YAML would take it for something else, as it would a cluster named 2024 or null. */
const scalar = (text: string): string => stringify(text).trim();

function settingsOf({ facts, hasOidcProvider, subnets }: FoundCluster, index: number): string[] {
  const lines: string[] = [];
  const { status, fix = '' } = checkAuthenticationMode(facts);
  if (status === 'fail') lines.push(`# It takes no access entries yet. Before you deploy, ${fix}.`);
  if (facts.issuer === undefined) {
    lines.push('identity: pod-identity # it has no OIDC issuer');
  } else if (hasOidcProvider !== true) {
    lines.push('createOidcProvider: true # registers its issuer with IAM, if nothing has yet');
  }
  if (subnets && facts.vpcId !== undefined) {
    lines.push(
      'network: # its endpoint is private, or limited by address',
      `  vpc: ${facts.vpcId}`,
      "  # Those of the cluster's own from which a function can reach AWS.",
      `  subnets: [${subnets.slice(0, 16).join(', ')}]`,
    );
  }
  if (index >= CLUSTERS_PER_STACK) lines.push(`nestedStack: more${Math.floor(index / CLUSTERS_PER_STACK)}`);
  return lines;
}

function entryOf(cluster: FoundCluster, index: number): string {
  const settings = settingsOf(cluster, index);
  const name = scalar(cluster.facts.name);
  return settings.length === 0
    ? `  - ${name}`
    : [`  - name: ${name}`, ...settings.map((line) => `    ${line}`)].join('\n');
}

export function starterConfig(
  name: string,
  { account, region }: ClusterFacts,
  install: 'deploy' | 'gitops',
  clusters: readonly FoundCluster[],
): string {
  return `# "podmedic doctor" checks this against the account, and "npx cdk deploy" deploys it.
${name === DEFAULT_DEPLOYMENT_NAME ? '' : `name: ${scalar(name)}\n`}account: '${account}'
region: ${region}

# To let podmedic act, change this to enforce and deploy, then set "mode: enforce" in the policies.
maxMode: dry-run
# What RBAC allows once it enforces. Also: ${OTHER_ACTIONS.join(', ')}.
actions: [${DEFAULT_ACTIONS.join(', ')}]
policies: ${POLICY_FILE}
# With "deploy", a function that is each cluster's admin installs the exporter and RBAC.
# With "gitops" there is no such function, and you apply what "podmedic manifests" prints.
install: ${install}

clusters:
${clusters.map(entryOf).join('\n')}

# Without one of these, nobody hears of an incident.
# emails: [on-call@example.com]
# destinations:
#   - name: on-call
#     type: slack
#     secret: podmedic/slack # a Secrets Manager secret that holds an incoming webhook's URL
`;
}
