import type { VNode } from 'preact';

/** On one line. Paths that share a folder differ at their ends, so a path is cut at its start. */
export function TaskName({ id }: { id: string }): VNode {
  return (
    <b class={id.includes('/') ? 'clip from-end' : 'clip'} title={id}>
      <bdi>{id}</bdi>
    </b>
  );
}
