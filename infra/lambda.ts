import { chmodSync, constants, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ArnFormat, Duration, RemovalPolicy, Stack, Token, Tokenization } from 'aws-cdk-lib';
import { Effect, PolicyDocument, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, type CfnFunction, Code, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { type ILogGroup, LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Construct } from 'constructs';
import { UserError } from '../shared/model/errors.ts';
import type { QueueSettings } from './bus.ts';
import { acknowledge, allow } from './iam.ts';
import type { Network } from './network.ts';

export type FunctionKind = 'remediate' | 'sweep' | 'notify' | 'installer' | 'setup' | 'buttons';

/** The same path leads there from infra/ and from the bundles in dist/. */
export const assetFolder = (kind: FunctionKind): string =>
  fileURLToPath(new URL(`../dist/functions/${kind}`, import.meta.url));

/** The CDK zips each file with its mode, and Lambda reads it as another user. An install under umask 077 allows no other. */
function readableAsset(kind: FunctionKind): Code {
  const folder = assetFolder(kind);
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    if ((statSync(file).mode & constants.S_IROTH) === 0) chmodSync(file, 0o644);
  }
  return Code.fromAsset(folder);
}

/** One log group for all functions of a kind, so that one query covers every cluster. */
export class Logs extends Construct {
  private readonly groups = new Map<FunctionKind, ILogGroup>();

  constructor(
    scope: Construct,
    private readonly retentionDays: number,
    private readonly encryptionKey: IKey | undefined,
  ) {
    super(scope, 'Logs');
  }

  of(kind: FunctionKind): ILogGroup {
    // These two say why a deploy failed, so its rollback must leave them.
    const removalPolicy = kind === 'setup' || kind === 'installer' ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY;
    const { retentionDays, encryptionKey } = this;
    const retention = Object.values(RetentionDays).find(
      (days): days is RetentionDays => Number(days) === retentionDays,
    );
    const group = this.groups.get(kind) ?? new LogGroup(this, kind, { retention, encryptionKey, removalPolicy });
    this.groups.set(kind, group);
    return group;
  }
}

const JOIN_VPC = [
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/** Lambda itself needs these on every resource. Only calls from a function's own code carry the key that denies them. */
function joinVpc(scope: Construct): PolicyStatement[] {
  const anyFunction = Stack.of(scope).formatArn({
    service: 'lambda',
    resource: 'function',
    resourceName: '*',
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  const conditions = { ArnLike: { 'lambda:SourceFunctionArn': anyFunction } };
  return [
    allow(JOIN_VPC, ['*']),
    new PolicyStatement({ effect: Effect.DENY, actions: JOIN_VPC, resources: ['*'], conditions }),
  ];
}

const ENVIRONMENT_LIMIT = 4096;
/** More than any ARN, URL or name in this stack grows by once it is resolved. */
const TOKEN_ALLOWANCE = 110;

function checkSize(kind: FunctionKind, environment: Record<string, string>, fix: string): void {
  const text = JSON.stringify(environment);
  const tokens = Token.isUnresolved(text) ? Tokenization.reverseString(text).tokens.length : 0;
  if (Buffer.byteLength(text) + tokens * TOKEN_ALLOWANCE <= ENVIRONMENT_LIMIT) return;
  throw new UserError(`the ${kind} function's settings would not fit Lambda's 4 KB of environment; ${fix}`);
}

export interface BundledFunctionProps {
  readonly kind: FunctionKind;
  readonly description: string;
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  readonly environment: Record<string, string>;
  /** What the operator can do if the environment is too large. */
  readonly shrinkBy?: string;
  readonly statements: readonly PolicyStatement[];
  readonly logs: Logs;
  readonly network?: Network | undefined;
}

/** A prebuilt bundle with a role of its own. The policy is part of the role, so it is in force before the function exists. */
export class BundledFunction extends Construct {
  readonly role: Role;
  readonly lambda: Lambda;

  constructor(scope: Construct, id: string, props: BundledFunctionProps) {
    super(scope, id);
    const { kind, description, environment, network } = props;
    if (props.shrinkBy !== undefined) checkSize(kind, environment, props.shrinkBy);
    const logGroup = props.logs.of(kind);
    const statements = [
      allow(['logs:CreateLogStream', 'logs:PutLogEvents'], [logGroup.logGroupArn]),
      ...props.statements,
      ...(network ? joinVpc(this) : []),
    ];
    this.role = new Role(this, 'Role', {
      assumedBy: new ServicePrincipal('lambda.amazonaws.com'),
      inlinePolicies: { [kind]: new PolicyDocument({ statements }) },
    });
    acknowledge(
      this.role,
      'IAM5',
      "Wildcards stand only in resources: podmedic's own key and parameter prefixes, the random end of a secret's or " +
        "an issuer's ARN, and the network interfaces that Lambda makes in a VPC.",
    );
    this.lambda = new Lambda(this, 'Function', {
      description,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: readableAsset(kind),
      handler: 'index.handler',
      memorySize: props.memoryMb,
      timeout: Duration.seconds(props.timeoutSeconds),
      // By its ARN, so that the CDK adds no grant of its own, nor a DependsOn that cfn-lint calls redundant.
      role: Role.fromRoleArn(this, 'RoleArn', this.role.roleArn, { mutable: false }),
      environment,
      logGroup,
      ...network?.placement,
    });
    (this.lambda.node.defaultChild as CfnFunction).addMetadata('podmedic:function', kind);
    acknowledge(this.lambda, 'L1', 'Pinned to Node.js 24, which the bundles are built for and tested on.');
  }

  /** The role must allow the reading: this grants nothing. */
  read(queue: IQueue, { batchSize, maxConcurrency }: QueueSettings): void {
    this.lambda.addEventSourceMapping('Messages', {
      eventSourceArn: queue.queueArn,
      batchSize,
      maxConcurrency,
      reportBatchItemFailures: true,
    });
  }
}
