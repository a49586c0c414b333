import { giteaForge } from '../../../src/forge/gitea/index.js';
import { adapterTests } from '../adapter.js';
import { gitea } from './server.js';

adapterTests(gitea, giteaForge);
