import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Preview } from '../../../team/runs/new-work.js';
import { useAct } from '../acting.js';
import { useDraft } from '../drafts.js';
import { PlanSummary } from '../run/plan-summary.js';
import { ActButton, Problem } from '../widgets/controls.js';
import { chosenOptions, type FormProps, Options, openRun } from './options.js';

export function ContractForm({ project }: FormProps): VNode {
  const [typed, setTyped] = useDraft('new contract');
  const [read, setRead] = useState<Preview & { typed: string }>();
  const { send, isBusy, problem } = useAct();
  // No contract fits on one line without a mapping in it.
  const contract = /\n|:\s|^\{/.test(typed.trim()) ? { text: typed } : { file: typed };
  const shown = read?.typed === typed ? read : undefined;
  const show = async (): Promise<void> => {
    const acted = await send({ act: 'preview', contract }, { label: 'Show the plan' });
    setRead(acted && { ...acted.result, typed });
  };
  const start = async ({ seen }: Preview): Promise<void> => {
    const acted = await send({ act: 'run', contract, seen, ...chosenOptions() }, { label: 'Run it' });
    if (acted) openRun(acted.result);
  };
  return (
    <form aria-busy={isBusy} onSubmit={(event) => event.preventDefault()}>
      <textarea
        class="code"
        aria-label="The contract"
        placeholder="Its path in the repository, such as plan.yaml or another tool's tasks.md. Or paste its YAML."
        rows={5}
        spellcheck={false}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <Options project={project} />
      {shown && <PlanSummary proposal={shown.proposal} />}
      <div class="choices">
        {shown && (
          <ActButton key={shown.seen} primary onPress={() => start(shown)}>
            Run it
          </ActButton>
        )}
        <ActButton key="show" primary={!shown} disabled={!typed.trim()} onPress={show}>
          {shown ? 'Read it again' : 'Show the plan'}
        </ActButton>
        <Problem text={problem} />
      </div>
    </form>
  );
}
