// Installs that differ from what the lockfile gives.

const generated = (dir, postinstall, bad) => ({
  dependencies: {},
  postinstall,
  files: { [`${dir}/schema.txt`]: 'table users\n' },
  outputs: [`${dir}/schema.txt`],
  checks: [`grep users node_modules/.client-${dir}`],
  good: [`printf 'table users\\ntable loans\\n' > ${dir}/schema.txt`],
  bad: [`printf '${bad}\\n' > ${dir}/schema.txt`],
});

export const postinstall = {
  staleClient: (dir) => generated(dir, `cp ${dir}/schema.txt node_modules/.client-${dir}`, 'table loans'),
  brokenInstall: (dir) =>
    generated(
      dir,
      `! grep BUG ${dir}/schema.txt && cp ${dir}/schema.txt node_modules/.client-${dir}`,
      'table users\\nBUG',
    ),
};

/** The work is a program that loads a package. */
function loading(dir, more) {
  return {
    dependencies: {},
    packages: [`for-${dir}`],
    files: { [`${dir}/main.js`]: '\n' },
    outputs: [`${dir}/main.js`],
    checks: [`node ${dir}/main.js`],
    good: [`${load(dir)}; npm install ${tarball(dir)}`],
    ...more,
  };
}

const load = (dir) => `echo "require('for-${dir}');" > ${dir}/main.js`;
const tarball = (dir) => `file:vendor/for-${dir}.tgz`;

export const lockfile = {
  stale: (dir) => loading(dir, { bad: [`${load(dir)}; npm pkg set dependencies.for-${dir}=${tarball(dir)}`] }),
  notSaved: (dir) => loading(dir, { bad: [`${load(dir)}; npm install --no-save ${tarball(dir)}`] }),
  onlyTheUserHasIt: (dir) =>
    loading(dir, { untracked: { [`node_modules/for-${dir}/index.js`]: '\n' }, bad: [load(dir)] }),
};

export const sibling = {
  linked: (dir) => ({
    dependencies: { sibling: 'file:../sibling' },
    beside: {
      'sibling/package.json': '{ "name": "sibling", "version": "1.0.0" }\n',
      'sibling/index.js': 'exports.old = exports.new = () => {};\n',
    },
    files: { [`${dir}/main.js`]: "require('sibling').old();\n" },
    outputs: [`${dir}/main.js`],
    checks: [`node ${dir}/main.js`],
    good: [`echo "require('sibling').new();" > ${dir}/main.js`],
    bad: [`echo "require('sibling').missing();" > ${dir}/main.js`],
  }),
};
