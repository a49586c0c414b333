import { z } from 'zod';
import type { Demand } from '../actors/jobs/jobs.js';
import { liveHosts } from '../actors/peers.js';
import { demandSchema, whyNobodyTakes } from '../cluster/unclaimed.js';
import { messageOf } from '../common/errors.js';
import { type Settings, settingsSchema } from '../contract/model.js';
import type { Runtime } from './shared/runtime.js';

const LOOK_AGAIN_MS = 5000;
const MOST_REMEMBERED = 1000;

const agentQuestionSchema = z.object({ name: z.string().optional(), settings: settingsSchema });

/** What this host can do: it takes only jobs whose agent it can call, in runs whose commits it can get. */
export class Abilities {
  private readonly verdicts = new Map<string, { able: boolean; lack: Promise<string | undefined> }>();
  private readonly said = new Set<string>();
  private changed: () => void = () => {};

  constructor(private readonly runtime: Runtime) {}

  /** False also while it is finding out. */
  offers(demand: Demand, hasRival: boolean): boolean {
    const [kind, run = ''] = demand.needs?.split(' ') ?? [];
    if (kind === 'functions') return this.runtime.functions.has(run);
    // With no other host to leave a job to, now or later, trying it gives the clearest message.
    if (!this.runtime.session.sharedFiles && (!hasRival || !callsAgent(kind))) return true;
    return this.verdict(demand).able;
  }

  onChange(listener: () => void): void {
    this.changed = listener;
  }

  /** Answers other processes that ask what this host can do. */
  serve(host: string): void {
    const { services } = this.runtime.session.bus;
    services.serve(`${host}.lacks`, demandSchema, async (demand) => ({ lack: await this.verdict(demand).lack }));
    services.serve(`${host}.agent`, agentQuestionSchema, async ({ name, settings }) => {
      const chosen = name ?? (await (await import('../agents/choose.js')).installedAgents(this.runtime.env))[0];
      return {
        name:
          chosen &&
          (await this.requireAgent(chosen, settings).then(
            () => chosen,
            () => undefined,
          )),
      };
    });
  }

  private verdict({ scope, needs }: Demand): { able: boolean; lack: Promise<string | undefined> } {
    const key = `${scope} ${needs}`;
    const known = this.verdicts.get(key);
    if (known) return known;
    if (this.verdicts.size > MOST_REMEMBERED) this.verdicts.clear();
    const verdict = { able: false, lack: this.require({ scope, needs }).then(() => undefined, messageOf) };
    this.verdicts.set(key, verdict);
    void verdict.lack.then((lack) => {
      verdict.able = lack === undefined;
      if (verdict.able) return this.changed();
      this.ifNobodyCan({ scope, needs }, verdict).catch(() => {});
      // A person may install what is missing. It is looked for again only if a job still waits for it.
      setTimeout(() => {
        this.verdicts.delete(key);
        this.changed();
      }, LOOK_AGAIN_MS).unref();
    });
    return verdict;
  }

  private async require({ scope, needs }: Demand): Promise<void> {
    const { plans, session } = this.runtime;
    const [kind, plan = '', ...name] = needs?.split(' ') ?? [];
    // Not every scope is a run.
    const run = session.sharedFiles && (await plans.get(scope).catch(() => undefined));
    if (run?.stored.git) await (await this.runtime.repository()).treeOf(run.stored.git.base);
    if (run) await this.runtime.sandboxes.require(run.settings);
    if (!callsAgent(kind)) return;
    const { settings, stored } = await plans.get(plan);
    await this.requireAgent(name.join(' '), settings, stored);
  }

  private hasCommits(scope: string): Promise<boolean> {
    return this.require({ scope }).then(
      () => true,
      () => false,
    );
  }

  private async requireAgent(name: string, settings: Settings, origin?: { run: string }): Promise<void> {
    const { loadAgent } = await import('../agents/registry.js');
    const agent = await this.runtime.keys.resolve(name, settings, origin);
    const readiness = await (await loadAgent(agent.use)).probe(agent, this.runtime.env);
    if (!readiness.ready) throw new Error(`The agent ${name} cannot be used. ${readiness.problem}`);
  }

  private async ifNobodyCan(demand: Demand, verdict: { able: boolean }): Promise<void> {
    const { bus, notify } = this.runtime.session;
    const why = await whyNobodyTakes(bus, await liveHosts(bus), demand);
    // A fallback's job would wait past the pause that it is meant to bridge. Its failure here ends that.
    if (why && demand.needs?.startsWith('fallback ') && (await this.hasCommits(demand.scope))) {
      verdict.able = true;
      return this.changed();
    }
    if (!why || this.said.has(demand.scope + why)) return;
    this.said.add(demand.scope + why);
    notify(`Work of the run ${demand.scope} is waiting. ${why}`);
  }
}

function callsAgent(kind: string | undefined): boolean {
  return kind === 'agent' || kind === 'fallback';
}
