import { describe, expect, it } from 'vitest';
import { groupEnvironment, parseGroupEnvironment } from '../../../shared/deploy/group-environment.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { CLUSTERS_PER_GROUP } from '../../../shared/model/deployment.ts';

const largest = {
  name: 'n'.repeat(40),
  tableName: 't'.repeat(255),
  bucketName: 'b'.repeat(63),
  eventBusName: 'n'.repeat(40),
  queueUrl: `https://sqs.ap-southeast-7.amazonaws.com/123456789012/${'q'.repeat(80)}`,
  clusters: Array(CLUSTERS_PER_GROUP).fill({
    name: 'c'.repeat(100),
    namespace: 's'.repeat(63),
    maxMode: 'dry-run',
    actions: ACTIONS,
  }),
  sweepSeconds: 3600,
  maxRequestsPerSecond: 10_000,
  retentionDays: 3650,
};

describe("a group's environment", () => {
  it("fits Lambda's 4 KB at its largest, and reads back as it was written", () => {
    expect(JSON.stringify(groupEnvironment(largest)).length).toBeLessThan(4096);
    expect(parseGroupEnvironment(groupEnvironment(largest))).toEqual(largest);
  });

  it('names each variable that was edited', () => {
    const edited = { ...groupEnvironment(largest), PODMEDIC_CLUSTERS: 'prod', PODMEDIC_TABLE: undefined };
    expect(() => parseGroupEnvironment(edited)).toThrow(/PODMEDIC_TABLE.*PODMEDIC_CLUSTERS: not JSON.*deploy again/);
  });
});
