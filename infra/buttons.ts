import { type FunctionUrl, FunctionUrlAuthType } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { BUTTONS_ACCESS, BUTTONS_FUNCTION, buttonsEnvironment } from '../shared/deploy/buttons-function.ts';
import type { ButtonSettings } from '../shared/model/slack-buttons.ts';
import { mayDecrypt } from './encryption.ts';
import { statementsFor } from './iam.ts';
import { BundledFunction } from './lambda.ts';
import { mayReadSecret } from './secret-access.ts';
import type { Shared } from './worker-group.ts';

/** The public address for Slack's buttons. It can record a press, and has no way into a cluster. */
export class Buttons extends Construct {
  readonly url: FunctionUrl;

  constructor(scope: Construct, { plan, table, logs, key }: Shared, buttons: ButtonSettings) {
    super(scope, 'Buttons');
    const { lambda } = new BundledFunction(this, 'Endpoint', {
      kind: 'buttons',
      description: 'podmedic: records presses of buttons in Slack',
      ...BUTTONS_FUNCTION,
      environment: buttonsEnvironment({ tableName: table.tableName, buttons }),
      shrinkBy: 'list fewer users in slackButtons, or use a group',
      statements: [
        ...statementsFor(this, BUTTONS_ACCESS, { name: plan.name, table }),
        ...mayDecrypt(this, key),
        ...[buttons, buttons.botToken ?? {}].flatMap((source) => mayReadSecret(this, source)),
      ],
      logs,
    });
    // Slack cannot sign for IAM. The function checks Slack's own signature.
    this.url = lambda.addFunctionUrl({ authType: FunctionUrlAuthType.NONE });
  }
}
