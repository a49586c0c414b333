import type { VNode } from 'preact';
import { nameOfUnseen, UNSEEN } from '../../../common/unseen.js';

/** A line or a name in which every character can be seen, in the order in which it is stored. */
export function Exact({ text }: { text: string }): VNode {
  return (
    <>
      {text.split(UNSEEN).map((part, index) =>
        index % 2 ? (
          <span key={index} class="sign">
            {nameOfUnseen(part)}
          </span>
        ) : (
          part
        ),
      )}
    </>
  );
}
