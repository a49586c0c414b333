import type { VNode } from 'preact';
import { useAct } from '../acting.js';
import { useDraft } from '../drafts.js';
import { ActButton, Problem } from '../widgets/controls.js';
import { chosenOptions, type FormProps, Options, openRun } from './options.js';

export function IssueForm({ project }: FormProps): VNode {
  const [issue, setIssue] = useDraft('new issue');
  const { send, isBusy, problem } = useAct();
  const start = async (): Promise<void> => {
    const acted = issue.trim() && (await send({ act: 'issue', issue, ...chosenOptions() }, { label: 'Plan it' }));
    if (!acted) return;
    setIssue('');
    openRun(acted.result);
  };
  return (
    <form aria-busy={isBusy} onSubmit={(event) => event.preventDefault()}>
      <input
        aria-label="The issue"
        placeholder="Its number or address"
        value={issue}
        onInput={(event) => setIssue(event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && !event.repeat && start()}
      />
      <Options project={project} base="the forge's default branch" />
      <div class="choices">
        <ActButton primary disabled={!issue.trim()} onPress={start}>
          Plan it
        </ActButton>
        <span class="muted">Its plan waits for you. Once the work is accepted, it is pushed as a pull request.</span>
        <Problem text={problem} />
      </div>
    </form>
  );
}
