import { githubForge } from '../../../src/forge/github/index.js';
import { adapterTests } from '../adapter.js';
import { github } from './server.js';

adapterTests(github, githubForge);
