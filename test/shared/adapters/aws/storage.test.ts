import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { DynamoTable } from '../../../../shared/adapters/aws/dynamo-table.ts';
import { AwsUnavailableError } from '../../../../shared/adapters/aws/errors.ts';
import { S3Evidence } from '../../../../shared/adapters/aws/s3-evidence.ts';
import { incidentPage } from '../../../../shared/engine/operator/history.ts';
import { incidents } from '../../../../shared/model/records.ts';
import { HOUR } from '../../../../shared/model/time.ts';
import { evidenceContract, someEvidence } from '../../../contract/evidence.ts';
import { tableContract } from '../../../contract/table.ts';
import { type Account, startAccount } from '../../../support/aws/account.ts';
import { droppingReply, during, failing, throttling, withholdingReply } from '../../../support/aws/faults.ts';
import { errorReply, jsonReply } from '../../../support/aws/gateway.ts';
import { hasMoto } from '../../../support/moto.ts';
import { pastIncident } from '../../../support/old-history.ts';

const key = (id: string) => ({ collection: 'budget', id }) as const;
const create = (id: string, more = {}) =>
  ({ ...key(id), op: 'put', data: id, stamp: `${id}-1`, expect: null, ...more }) as const;
const cancelled = (Code: string) => () =>
  jsonReply({ __type: 'TransactionCanceledException', CancellationReasons: [{ Code: 'None' }, { Code }] }, 400);

describe.skipIf(!hasMoto)('storage in AWS', () => {
  let account: Account;
  beforeAll(async () => void (account = await startAccount()), 60_000);
  afterAll(() => account.stop());

  const intercept = (interceptor) => onTestFinished(account.gateway.intercept(interceptor));
  const openTable = async (config = {}) =>
    new DynamoTable(new DynamoDBClient({ ...account.config, ...config }), await account.createTable());
  const openEvidence = async () => new S3Evidence(new S3Client(account.config), await account.createBucket());

  describe('DynamoDB', () => {
    tableContract(openTable);

    const writes = [
      ['PutItem', [create('a')]],
      ['TransactWriteItems', [create('a'), create('b')]],
    ] as const;

    it.each(writes)('knows that %s worked although its reply was lost', async (operation, operations) => {
      const table = await openTable();
      intercept(during(1, operation, droppingReply));
      expect(await table.transact(operations)).toBe(true);
    });

    it('gives up on a reply that never comes, and finds that the write worked', async () => {
      const table = await openTable({ requestHandler: { ...account.config.requestHandler, requestTimeout: 1000 } });
      intercept(during(1, 'PutItem', withholdingReply));
      expect(await table.transact([create('a')])).toBe(true);
    });

    it('never says "not written" of a write that took effect and was then replaced', async () => {
      const table = await openTable();
      intercept(
        during(1, 'PutItem', async (_call, forward) => {
          await forward();
          await table.transact([create('a', { stamp: 'other', expect: 'a-1' })]);
          return 'drop' as const;
        }),
      );
      await expect(table.transact([create('a')])).rejects.toThrow('cannot tell whether');
    });

    it('answers false to a transaction that was throttled, and then met a failed condition', async () => {
      const table = await openTable();
      await table.transact([create('a', { stamp: 'other' })]);
      const before = account.gateway.calls.length;
      intercept(during(1, 'TransactWriteItems', throttling));
      expect(await table.transact([create('a'), create('b')])).toBe(false);
      const [first, second] = account.gateway.calls.slice(before).map(({ params }) => params.ClientRequestToken);
      expect(first).toEqual(expect.any(String));
      expect(second).toBe(first);
    });

    it.each(['TransactionConflict', 'ThrottlingError'])('tries again after a %s', async (code) => {
      const table = await openTable();
      intercept(during(2, 'TransactWriteItems', cancelled(code)));
      expect(await table.transact([create('a'), create('b')])).toBe(true);
    });

    it('answers false to endless conflicts, and throws at endless throttling', async () => {
      const table = await openTable();
      intercept(during(4, 'TransactWriteItems', cancelled('TransactionConflict')));
      expect(await table.transact([create('a'), create('b')])).toBe(false);
      intercept(during(4, 'TransactWriteItems', cancelled('ThrottlingError')));
      await expect(table.transact([create('a'), create('b')])).rejects.toThrow(AwsUnavailableError);
      expect(await table.list('budget')).toEqual([]);
    });

    it('reads past the first megabyte, and always consistently', async () => {
      const table = await openTable();
      const ids = ['a', 'b', 'c', 'd', 'e'];
      for (const id of ids) await table.transact([create(id, { data: 'x'.repeat(300_000) })]);
      const before = account.gateway.calls.length;
      expect((await table.list('budget')).map(({ id }) => id)).toEqual(ids);
      await table.get(key('a'));
      expect(account.gateway.calls.slice(before).map(({ params }) => params.ConsistentRead)).toEqual([
        true,
        true,
        true,
      ]);
    });

    it('reads only the newest days for a page of history, and further when the filter needs it', async () => {
      const table = await openTable();
      const all = Array.from({ length: 150 }, (_, age) => pastIncident(age, Date.parse('2026-03-01') - age * HOUR));
      const puts = all.map((incident) => incidents.put(incident.id, incident, undefined));
      for (const write of puts) await table.transact([write]);
      const before = account.gateway.calls.length;
      const page = await incidentPage(table, () => true, 100);
      expect(page.records.map(({ id }) => id)).toEqual(all.slice(0, 100).map(({ id }) => id));
      expect(account.gateway.calls.slice(before)).toMatchObject([{ params: { Limit: 128, ConsistentRead: true } }]);
      const ofTeam = await incidentPage(table, ({ namespace }) => namespace === 'team-49', 100);
      expect(ofTeam.records.map(({ id }) => id)).toEqual([49, 99, 149].map((age) => all[age].id));
    });

    it('writes the time to live in seconds, never early', async () => {
      const TableName = await account.createTable();
      await new DynamoTable(account.aws.dynamo, TableName).transact([create('a', { expiresAt: 1_800_000_000_001 })]);
      const { Item } = await account.aws.dynamo.send(
        new GetItemCommand({ TableName, Key: { pk: { S: 'budget' }, sk: { S: 'a' } } }),
      );
      expect(Item.ttl).toEqual({ N: '1800000001' });
    });

    it.each([
      ['an outage', failing, 'AwsUnavailableError', /cannot read the table test-\d+: InternalServerError/],
      ['a missing right', (call) => errorReply(call, 400, 'AccessDeniedException'), 'UserError', /docs\/permissions/],
      ['an expired login', (call) => errorReply(call, 400, 'ExpiredTokenException'), 'UserError', /sign in/],
    ])('explains %s', async (_, fault, name, message) => {
      const table = await openTable();
      intercept(during(Infinity, 'GetItem', fault));
      await expect(table.get(key('a'))).rejects.toMatchObject({ name, message: expect.stringMatching(message) });
    });
  });

  describe('S3', () => {
    evidenceContract(openEvidence);

    it.each([
      ['fails', failing],
      ['throttles', throttling],
    ])('does not call evidence saved while it %s', async (_, fault) => {
      const evidence = await openEvidence();
      intercept(during(Infinity, 'PutObject', fault));
      await expect(evidence.save('i/a.json', {} as any)).rejects.toThrow(AwsUnavailableError);
      expect(await evidence.load('i/a.json')).toBeUndefined();
    });

    it('frees discarded evidence with no right but to put', async () => {
      const Bucket = await account.createBucket();
      const evidence = new S3Evidence(new S3Client(account.config), Bucket);
      await evidence.save('i/a.json', someEvidence);
      const before = account.gateway.calls.length;
      await evidence.discard('i/a.json');
      expect(account.gateway.calls.slice(before).map(({ operation }) => operation)).toEqual(['PutObject']);
      const { Contents } = await account.aws.s3.send(new ListObjectsV2Command({ Bucket }));
      expect(Contents).toMatchObject([{ Size: 0 }]);
    });

    it('names a damaged object', async () => {
      const Bucket = await account.createBucket();
      await account.aws.s3.send(new PutObjectCommand({ Bucket, Key: 'evidence/i/a.json', Body: '{"vers' }));
      const loading = new S3Evidence(account.aws.s3, Bucket).load('i/a.json');
      await expect(loading).rejects.toThrow(`s3://${Bucket}/evidence/i/a.json is damaged`);
    });
  });
});
