const LONGEST_LINE = 8 * 2 ** 20;

export interface LineSplitter {
  write(chunk: string): void;
  end(): void;
}

/** Unlike `readline`, it drops a line that is too long to hold. */
export function lineSplitter(onLine: (line: string) => void): LineSplitter {
  let line: string | undefined = '';

  function extend(part: string): void {
    line = line !== undefined && line.length + part.length <= LONGEST_LINE ? line + part : undefined;
  }

  function finish(): void {
    const finished = line;
    line = '';
    if (finished !== undefined) onLine(finished.endsWith('\r') ? finished.slice(0, -1) : finished);
  }

  return {
    write(chunk) {
      chunk.split('\n').forEach((part, index) => {
        if (index > 0) finish();
        extend(part);
      });
    },
    end() {
      if (line) finish();
    },
  };
}
