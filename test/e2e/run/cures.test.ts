// testbed: --two-nodes
import { beforeAll } from 'vitest';
import { reserveSecondNode } from '../../support/cluster/second-node.ts';
import { CURES } from '../scenarios/index.ts';
import { underOneRun } from './shared-run.ts';

beforeAll(reserveSecondNode);
underOneRun(CURES);
