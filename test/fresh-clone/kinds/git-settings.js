// Settings under which git stores other bytes or modes than the worker left.

/** The check wants CR in the batch file, if there is one. Only an attribute carries that into a clone. */
function batchFile(dir, more) {
  const write = `printf 'new\\r\\n' > ${dir}/go.bat`;
  return {
    outputs: [`${dir}/go.bat`],
    allowed: [`${dir}/.gitattributes`],
    checks: [`test ! -e ${dir}/go.bat || grep "$(printf '\\r')" ${dir}/go.bat`],
    good: [
      `${write}; echo '*.bat -text' > ${dir}/.gitattributes`,
      `echo new > ${dir}/go.bat; echo '*.bat text eol=crlf' > ${dir}/.gitattributes`,
    ],
    bad: [write],
    ...more,
  };
}

export const lineEndings = {
  autocrlfInput: (dir) => batchFile(dir, { config: { 'core.autocrlf': 'input' } }),
  // The scripts of other cases would not run with CRLF.
  autocrlfTrue: (dir) =>
    batchFile(dir, {
      config: { 'core.autocrlf': 'true' },
      files: { '.gitattributes': '* text=auto eol=lf\n*.bat !text !eol\n' },
    }),
  textAttribute: (dir) => batchFile(dir, { files: { [`${dir}/.gitattributes`]: '*.bat text\n' } }),
  crlfAttribute: (dir) => ({
    files: { [`${dir}/.gitattributes`]: '*.dos text eol=crlf\n' },
    outputs: [],
    allowed: [dir],
    checks: [`! grep -r "$(printf '\\r')" ${dir}`],
    good: [`echo new > ${dir}/code.txt`],
    bad: [`echo new > ${dir}/code.dos`],
  }),
};

const script = (file) => `printf '#!/bin/sh\\necho new\\n' > ${file}`;

export const modes = {
  // The script in the base is executable, and stays so when it is edited.
  ignored: (dir) => ({
    config: { 'core.fileMode': 'false' },
    files: { [`${dir}/old.sh`]: '#!/bin/sh\necho old\n' },
    outputs: [],
    allowed: [dir],
    checks: [`for f in ${dir}/*.sh; do ./$f || exit 1; done`],
    good: [script(`${dir}/old.sh`), `rm ${dir}/old.sh; ${script(`${dir}/old.sh`)}; chmod +x ${dir}/old.sh`],
    bad: [`${script(`${dir}/go.sh`)}; chmod +x ${dir}/go.sh`],
  }),
  // Git stores only the owner's bit.
  recorded: (dir) => ({
    config: { 'core.fileMode': 'true' },
    outputs: [`${dir}/go.sh`],
    checks: [`test ! -e ${dir}/go.sh || ./${dir}/go.sh`],
    good: [`${script(`${dir}/go.sh`)}; chmod +x ${dir}/go.sh`],
    bad: [`${script(`${dir}/go.sh`)}; chmod 655 ${dir}/go.sh`],
  }),
};
