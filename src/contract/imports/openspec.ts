// OpenSpec's tasks.md: `- [ ] 1.1 text` under `## 1. Heading`. It is numbered as Kiro's is, and has none of Kiro's marks.
import { resolve } from 'node:path';
import { kiro } from './kiro.js';
import type { Plan, PlanFile } from './plan.js';

const GROUP = /^##[ \t]+\d+\.?[ \t]+\S/m;
const KIROS_OWN = /^# Implementation Plan|_Requirements:|_Depends|\d \(P\) |"waves"|\[.\]\\?\*(?!\*)|\[.\] \d+\.? /m;

export function openspec(file: PlanFile): Plan | undefined {
  const plan = isOpenSpec(file) ? kiro(file) : undefined;
  return (
    plan && {
      ...plan,
      title: plan.title?.replace(/^Tasks\b:?\s*/i, ''),
      notes: [
        ...plan.notes,
        'OpenSpec lists tasks in the order in which they depend on each other, so they run in turn.',
      ],
    }
  );
}

function isOpenSpec({ file, text }: PlanFile): boolean {
  const path = resolve(file);
  if (path.includes('/openspec/changes/')) return true;
  return !path.includes('/.kiro/') && GROUP.test(text) && !KIROS_OWN.test(text.replace(/[ \t\p{Zs}]+/gu, ' '));
}
