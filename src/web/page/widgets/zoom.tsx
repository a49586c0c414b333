import type { VNode } from 'preact';

export function Zoom({ onZoom, onFit }: { onZoom(steps: number): void; onFit(): void }): VNode {
  return (
    <span class="zoom">
      <button type="button" aria-label="Zoom out" onClick={() => onZoom(-1)}>
        −
      </button>
      <button type="button" onClick={onFit}>
        Fit
      </button>
      <button type="button" aria-label="Zoom in" onClick={() => onZoom(1)}>
        +
      </button>
    </span>
  );
}
