// The least that sees a change: each file's time, or its content where times mean nothing.
const { hash } = require('node:crypto');
const fs = require('node:fs');

/** The paths are known from an earlier listing, so no folder is read. */
exports.sumOfTimes = (folder, list) =>
  fs
    .readFileSync(list, 'utf8')
    .split('\0')
    .reduce(
      (sum, file) => (file.startsWith(folder) ? sum + (Math.floor(fs.lstatSync(file).ctimeMs) % 1e9) : sum),
      0,
    );

exports.sumOfContents = function sumOfContents(folder) {
  let sum = 0;
  for (const name of fs.readdirSync(folder)) {
    const file = `${folder}/${name}`;
    if (fs.lstatSync(file).isDirectory()) sum += sumOfContents(file);
    else sum += parseInt(hash('sha256', fs.readFileSync(file)).slice(0, 8), 16);
  }
  return sum;
};
