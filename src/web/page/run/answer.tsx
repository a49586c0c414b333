import type { VNode } from 'preact';
import type { RunAnswer, RunHead } from '../../protocol.js';
import { useLoaded } from '../requests.js';

/** What a map or a delegated request ended with. */
export function Answer({ run }: { run: RunHead }): VNode | null {
  const { answer, contradictions = [] } = useLoaded<RunAnswer>('answer', { run: run.run }, run.since).value ?? {};
  if (!answer) return null;
  return (
    <details class="file run-answer" open>
      <summary>The answer</summary>
      {contradictions.map(({ sides }, index) => (
        <p key={index} class="prose">
          <b>Assumptions conflict:</b>{' '}
          {sides.map(({ text, by }) => `"${text}" (${by.length > 1 ? `${by.length} items` : by[0]})`).join(' against ')}
        </p>
      ))}
      <pre>{answer}</pre>
    </details>
  );
}
