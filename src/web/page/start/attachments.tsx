// The files of a goal that has not been sent. They are too large for the browser to keep over a reload.
import type { VNode } from 'preact';
import { limits } from '../../../common/limits.js';
import { shared, useShared } from '../shared.js';
import { Problem } from '../widgets/controls.js';

interface Attached {
  files: { name: string; base64: string }[];
  problem?: string;
}

export const attached = shared<Attached>({ files: [] });

export async function attach(picked: File[]): Promise<void> {
  const refusals: string[] = [];
  for (const file of picked) {
    const base64 = await read(file).catch(({ message }: Error) => {
      refusals.push(`${file.name} cannot be attached: ${message}`);
    });
    const { files } = attached.get();
    if (base64 === undefined || files.some((other) => other.base64 === base64)) continue;
    // Every pasted picture is called image.png.
    let name = file.name;
    for (let n = 2; files.some((other) => other.name === name); n++) name = file.name.replace(/(\.[^.]*)?$/, `-${n}$1`);
    attached.set({ files: [...files, { name, base64 }] });
  }
  attached.set({ ...attached.get(), problem: refusals.join(' ') });
}

async function read(file: File): Promise<string> {
  if (attached.get().files.length >= limits.attachments) throw new Error(`the limit is ${limits.attachments} files.`);
  if (file.size > limits.attachmentBytes)
    throw new Error(`it is over the limit of ${limits.attachmentBytes / 2 ** 20} MB. Attach the part that matters.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(String(reader.result).replace(/^[^,]*,?/, ''));
    reader.onerror = (): void => reject(new Error('it cannot be read. If it is a folder, attach the files in it.'));
    reader.readAsDataURL(file);
  });
}

export function Attachments(): VNode {
  const { files, problem } = useShared(attached);
  return (
    <div class="choices">
      <label class="button">
        Attach files
        <input
          type="file"
          class="unseen"
          multiple
          onChange={async ({ currentTarget: input }) => {
            await attach([...(input.files ?? [])]);
            input.value = '';
          }}
        />
      </label>
      {files.map((file) => (
        <span key={file.name} class="attached">
          <span class="prose">{file.name}</span>
          <button
            type="button"
            class="quiet"
            aria-label={`Remove ${file.name}`}
            onClick={(event) => event.detail < 2 && attached.set({ files: files.filter((other) => other !== file) })}
          >
            ×
          </button>
        </span>
      ))}
      <Problem text={problem} />
    </div>
  );
}
