import type { VNode } from 'preact';
import type { TaskRow } from '../../protocol.js';
import { Folded } from '../widgets/folded.js';
import { Sentence } from '../widgets/parts.js';

export function Cautions({ cautions }: Pick<TaskRow, 'cautions'>): VNode | null {
  if (cautions.length === 0) return null;
  return (
    <section class="cautions" aria-label="Cautions">
      {cautions.map(({ kind, message, answer }) => (
        <div key={kind} class="reason prose is-waiting">
          <b>Caution: {kind}</b>
          <p>
            <Folded text={message} as={Sentence} />
          </p>
          <p>
            <span class="muted">{answer ? 'The reviewer: ' : 'No reviewer answered it.'}</span>
            <Folded text={answer ?? ''} />
          </p>
        </div>
      ))}
    </section>
  );
}
