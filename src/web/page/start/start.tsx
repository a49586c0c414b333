// The view in which work begins: from a goal, an issue or a contract.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Project } from '../../../team/runs/new-work.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { Await } from '../widgets/parts.js';
import { ContractForm } from './contract-form.js';
import { GoalForm } from './goal-form.js';
import { IssueForm } from './issue-form.js';
import { ProjectFacts } from './project-facts.js';

const GOAL = { tab: 'goal', label: 'A goal', Form: GoalForm };
const KINDS = [
  GOAL,
  { tab: 'issue', label: 'An issue', Form: IssueForm },
  { tab: 'contract', label: 'A contract', Form: ContractForm },
];

export function Start({ live, route }: { live: Live; route: Route }): VNode {
  const [changes, setChanges] = useState(0);
  const loaded = useLoaded<Project>('project', {}, changes);
  // The person comes back from editing troupe.yaml, or logging in. Asking starts the agent's program, so it is not polled.
  useEffect(() => {
    const ask = (): void => setChanges((count) => count + 1);
    addEventListener('focus', ask);
    return () => removeEventListener('focus', ask);
  }, []);
  const chosen = KINDS.find(({ tab }) => tab === route.tab) ?? GOAL;
  return (
    <section class="sheet start" aria-label="New work">
      <h1>New work</h1>
      {!live.run && <p class="muted">This team has no run yet. Say what you want, and you get a plan to approve.</p>}
      <nav class="tabs" aria-label="Start from">
        {KINDS.map(({ tab, label }) => (
          <a key={tab} href={linkTo({ view: 'new', tab })} aria-current={tab === chosen.tab}>
            {label}
          </a>
        ))}
      </nav>
      <chosen.Form project={loaded.value} />
      <Await loaded={loaded}>
        {(project) => <ProjectFacts project={project} onChange={() => setChanges(changes + 1)} />}
      </Await>
    </section>
  );
}
