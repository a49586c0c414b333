import { z } from 'zod';
import type { Forge } from '../forge.js';
import { canWrite } from './access.js';
import { Api, type GiteaOptions } from './api.js';
import { issues } from './issues.js';
import { pulls } from './pulls.js';
import { reviews } from './reviews.js';
import { statuses } from './statuses.js';

const rights = z.object({ permissions: z.object({ push: z.boolean() }) });

/** Gitea, and Forgejo, which grew out of it. */
export function giteaForge(options: GiteaOptions): Forge {
  const api = new Api(options);
  return {
    canWrite: (login) => canWrite(api, login),
    mayPush: async () => (await api.client.get(api.repo, rights)).permissions.push,
    ...issues(api),
    ...pulls(api),
    ...reviews(api),
    ...statuses(api),
  };
}
