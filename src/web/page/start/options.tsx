// What every kind of new work may be given, and what follows its start.
import type { VNode } from 'preact';
import type { Project } from '../../../team/runs/new-work.js';
import { draftAt, useDraft } from '../drafts.js';
import { linkTo } from '../route.js';

export interface FormProps {
  project?: Project;
}

type Chosen = Partial<Record<'agent' | 'base' | 'budget', string>>;

export function chosenOptions(): Chosen {
  const of = (name: string): string | undefined => draftAt(`new ${name}`).trim() || undefined;
  return { agent: of('agent'), base: of('base'), budget: of('budget') };
}

export function openRun(run: string): void {
  location.hash = linkTo({ view: '', run });
}

/** They are kept from one run to the next, and so are always on show. */
export function Options({ project, base: usualBase }: FormProps & { base?: string }): VNode {
  const [agent, setAgent] = useDraft('new agent');
  const [base, setBase] = useDraft('new base');
  const [budget, setBudget] = useDraft('new budget');
  const agents = new Set([...(project?.agents ?? []), ...(agent ? [agent] : [])]);
  return (
    <div class="options">
      <label>
        Agent
        <select value={agent} onChange={(event) => setAgent(event.currentTarget.value)}>
          <option value="">{project?.defaultAgent ? `${project.defaultAgent} (the default)` : 'the default'}</option>
          {[...agents].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        Budget
        <input
          value={budget}
          placeholder="such as 5usd or 800k"
          onInput={(event) => setBudget(event.currentTarget.value)}
        />
      </label>
      <label>
        Start from
        <input
          value={base}
          placeholder={usualBase ?? project?.branch ?? 'HEAD'}
          onInput={(event) => setBase(event.currentTarget.value)}
        />
      </label>
    </div>
  );
}
