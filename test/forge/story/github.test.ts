import { slowTest } from '../../support/needs.js';
import { github } from '../github/server.js';
import { fiveIssues } from './five-issues.js';
import { sharedForge } from './support.js';

const forge = sharedForge(github);

slowTest(
  'five labelled issues become five merged pull requests, and nothing is done twice though the host is killed',
  async () => fiveIssues(await forge(), Number(process.env.TROUPE_TEST_SEED ?? 20_271)),
  1_500_000,
);
