import type { VNode } from 'preact';
import type { TaskRow } from '../../protocol.js';
import { Sentence } from '../widgets/parts.js';

export function Cautions({ cautions }: Pick<TaskRow, 'cautions'>): VNode | null {
  if (cautions.length === 0) return null;
  return (
    <section class="cautions" aria-label="Cautions">
      {cautions.map(({ kind, message, answer }) => (
        <div key={kind} class="reason prose is-waiting">
          <b>Caution: {kind}</b>
          <p>
            <Sentence text={message} />
          </p>
          <p>
            <span class="muted">{answer ? 'The reviewer: ' : 'No reviewer answered it.'}</span>
            {answer}
          </p>
        </div>
      ))}
    </section>
  );
}
