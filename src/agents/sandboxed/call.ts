import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { joinAccess } from '../../common/access.js';
import type { AgentSettings } from '../../contract/model.js';
import type { StandIn } from '../../system/process.js';
import { hidden, redactor } from '../../system/redact.js';
import { adding, allowing } from '../../system/supervisor.js';
import { removeTree } from '../../workspace/files.js';
import type { Agent, AgentCall, AgentOutcome, Needs } from '../agent.js';
import { LoginCopy } from './login.js';
import { given } from './needs.js';
import { programAccess } from './program.js';
import { Store } from './store.js';

/** Makes a call whose supervisor is sandboxed, with what the agent needs there. */
export async function callInSandbox(agent: Agent, settings: AgentSettings, call: AgentCall): Promise<AgentOutcome> {
  const needs = (await agent.needs?.(settings, call)) ?? {};
  const { folder, needlessHosts } = needs;
  const env = { ...call.env, ...needs.env };
  const access = joinAccess(await programAccess(settings, call), needs.access, { env: Object.keys(needs.env ?? {}) });
  // Its needs may have added a key.
  const hide = redactor(env);
  // Beside the call's own folder, since the agent could swap what lies in that for a link.
  const top = mkdtempSync(`${call.scratch}-agent-`);
  const ownFolder = join(top, 'own');
  const login = folder?.login && new LoginCopy(folder.path, ownFolder, folder.login);
  let store: Store | undefined;
  try {
    // The sandbox has a stand-in for the user's home, but not for one that the agent's settings name.
    const workFolders = given(folder && settings.env.HOME, ...(needs.workFolders ?? []));
    const made = makeStandIns(top, ownFolder, { ...needs, workFolders });
    const conversations = folder?.conversations && join(folder.path, folder.conversations);
    if (conversations && call.keep) {
      store = new Store(call.keep);
      await store.catchUp(conversations);
    }
    await login?.open(call.signal);
    const standIns = (): StandIn[] => [
      ...made,
      ...(conversations && store ? [{ path: conversations, by: store.path }] : []),
    ];
    const outcome = await agent.call(settings, {
      ...call,
      env,
      ownFolder,
      supervisor: adding(allowing(call.supervisor, access), () => ({ standIns: standIns(), needlessHosts })),
      keep: call.keep && {
        ...call.keep,
        onId(id) {
          store?.name(id);
          call.keep?.onId(id);
        },
      },
      onActivity(activity) {
        // Its model has answered, so it has no refresh ahead.
        login?.giveWay();
        call.onActivity?.(hidden(activity, hide));
      },
    });
    return hidden(outcome, hide);
  } finally {
    login?.close();
    await store?.close(hide);
    await removeTree(top);
  }
}

function makeStandIns(top: string, ownFolder: string, { folder, workFolders = [], texts = {} }: Needs): StandIn[] {
  mkdirSync(join(ownFolder, folder?.conversations ?? ''), { recursive: true });
  for (const [name, text] of Object.entries(folder?.copies ?? {})) writeFileSync(join(ownFolder, name), text);
  const files = Object.entries(texts).map(([path, text], index): StandIn => {
    const by = join(top, `text-${index}`);
    writeFileSync(by, text);
    return { path, by, readOnly: true };
  });
  return [
    ...workFolders.map((path) => ({ path, by: mkdtempSync(join(top, 'folder-')) })),
    ...(folder ? [{ path: folder.path, by: ownFolder }] : []),
    ...files,
  ];
}
