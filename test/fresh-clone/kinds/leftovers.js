// What a worker, a check or the user left behind.

/** The work names a path that must exist. Bad work names one that is not committed, and may `make` it. */
function needing(dir, path, make = 'true') {
  return {
    files: { [`${dir}/needs.txt`]: 'README.md\n', [`${dir}/.gitignore`]: '*.out\n' },
    outputs: [`${dir}/needs.txt`],
    checks: [`test -e "$(cat ${dir}/needs.txt)" && test ! -e ${dir}/crash.out`],
    good: [`echo ${dir}/notes.txt > ${dir}/needs.txt; touch ${dir}/crash.out`],
    bad: [`echo ${path} > ${dir}/needs.txt; ${make} ${path}`],
  };
}

export const leftovers = {
  ignored: (dir) => needing(dir, `${dir}/made.out`, 'touch'),
  excluded: (dir) => ({ ...needing(dir, `${dir}/local.txt`, 'touch'), excluded: [`${dir}/local.txt`] }),
  emptyFolder: (dir) => needing(dir, `${dir}/empty`, 'mkdir -p'),
  usersOwn: (dir) => ({ ...needing(dir, `${dir}/mine.out`), untracked: { [`${dir}/mine.out`]: '' } }),
  earlierCheck(dir) {
    const base = needing(dir, `${dir}/made.out`);
    return { ...base, checks: [`touch ${dir}/made.out ${dir}/crash.out`, ...base.checks] };
  },
  earlierCheckInDependencies(dir) {
    const base = needing(dir, `node_modules/.cache/${dir}`);
    return { ...base, dependencies: {}, checks: [`mkdir -p node_modules/.cache/${dir}`, ...base.checks] };
  },
};

/** A linter that looks at the same content only once, whatever it found. */
const incrementalLinter = (cache, more) => (dir) => ({
  files: {
    [`${dir}/code.txt`]: 'old\n',
    [`${dir}/lint.sh`]: `seen=${cache}/${dir}-$(cksum < ${dir}/code.txt | tr -dc 0-9)
test -e $seen && exit 0
mkdir -p ${cache} && touch $seen
! grep BUG ${dir}/code.txt
`,
  },
  outputs: [`${dir}/code.txt`],
  checks: [`sh ${dir}/lint.sh`],
  good: [`echo new > ${dir}/code.txt`],
  bad: [`echo BUG > ${dir}/code.txt`, `echo BUG > ${dir}/code.txt; sh ${dir}/lint.sh; true`],
  ...more,
});

export const firstTry = {
  cache: incrementalLinter('.cache'),
  cacheInDependencies: incrementalLinter('node_modules/.cache', { dependencies: {} }),
};

// Cargo takes a build for fresh by the sources' times. This goes by their size, so that no race decides a draw.
function compiled(dir, more) {
  const test = `sh ${dir}/compile.sh && cmp "\${CARGO_TARGET_DIR:-target}/${dir}" ${dir}/expected.txt`;
  return {
    env: { CARGO_TARGET_DIR: '$STAGE/target' },
    files: {
      [`${dir}/code.txt`]: 'old\n',
      [`${dir}/expected.txt`]: 'old\n',
      [`${dir}/compile.sh`]: `target=\${CARGO_TARGET_DIR:-target}
mkdir -p "$target"
test -e "$target/${dir}" && test $(wc -c < "$target/${dir}") = $(wc -c < ${dir}/code.txt) && exit 0
cp ${dir}/code.txt "$target/${dir}"
`,
    },
    outputs: [`${dir}/code.txt`],
    allowed: [`${dir}/expected.txt`],
    checks: [test],
    ...more,
  };
}

function edits(dir, first) {
  return {
    good: [`${first}echo new > ${dir}/code.txt; echo new > ${dir}/expected.txt`],
    bad: [`${first}echo BUG > ${dir}/code.txt`],
  };
}

export const buildFolder = {
  builtByTheUser: (dir) => compiled(dir, { before: `sh ${dir}/compile.sh`, ...edits(dir, '') }),
  builtByAWorker: (dir) => compiled(dir, edits(dir, `sh ${dir}/compile.sh; `)),
};
