import type { VNode } from 'preact';
import { useAct } from '../acting.js';
import { useDraft } from '../drafts.js';
import { ActButton, Problem } from '../widgets/controls.js';
import { Attachments, attach, attached } from './attachments.js';
import { chosenOptions, type FormProps, Options, openRun } from './options.js';

export function GoalForm({ project }: FormProps): VNode {
  const [text, setText] = useDraft('new goal');
  const { send, isBusy, problem } = useAct();
  const start = async (): Promise<void> => {
    if (!text.trim()) return;
    const acted = await send(
      { act: 'goal', text, files: attached.get().files, ...chosenOptions() },
      { label: 'Plan it' },
    );
    if (!acted) return;
    setText('');
    attached.set({ files: [] });
    openRun(acted.result);
  };
  const takeFiles = (event: Event, carrier: DataTransfer | null): void => {
    if (!carrier?.files.length) return;
    event.preventDefault();
    void attach([...carrier.files]);
  };
  return (
    <form
      aria-busy={isBusy}
      onSubmit={(event) => event.preventDefault()}
      onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => takeFiles(event, event.dataTransfer)}
    >
      <textarea
        aria-label="The goal"
        placeholder="What should be different? Paste or drop files to attach them."
        rows={5}
        value={text}
        readOnly={isBusy}
        onInput={(event) => setText(event.currentTarget.value)}
        onPaste={(event) => !event.clipboardData?.types.includes('text/plain') && takeFiles(event, event.clipboardData)}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.repeat && start()}
      />
      <Attachments />
      <Options project={project} />
      <div class="choices">
        <ActButton primary disabled={!text.trim()} onPress={start}>
          Plan it
        </ActButton>
        <span class="muted">The planner reads the code. Its plan then waits for you.</span>
        <Problem text={problem} />
      </div>
    </form>
  );
}
