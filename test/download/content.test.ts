import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { contradiction, refusePacked } from '../../src/download/content';
import { temporaryFolder } from '../support/files';

const at = (offset: number, latin1: string, length = 40_960) => {
  const bytes = Buffer.alloc(length);
  bytes.write(latin1, offset, 'latin1');
  return bytes;
};
const contents = {
  raw: at(510, '\x55\xaa'),
  qcow2: at(0, 'QFI\xfb'),
  iso: at(0x8001, 'CD001'),
  vmdk: at(0, 'KDMV'),
  vhd: at(40_960 - 512, 'conectix'),
  vhdx: at(0, 'vhdxfile'),
  vdi: at(64, '\x7f\x10\xda\xbe'),
  tar: at(257, 'ustar '),
  zip: at(0, 'PK\x03\x04'),
  gz: gzipSync('disk'),
  lz4: at(0, '\x04\x22\x4d\x18'),
  page: '\ufeff\n<!DOCTYPE html><title>Sign in</title>',
  text: 'Not Found',
};

function saved(kind: string): string {
  const file = path.join(temporaryFolder(), 'file');
  fs.writeFileSync(file, contents[kind]);
  return file;
}

test.each(['qcow2', 'iso', 'vmdk', 'vhd', 'vhdx', 'vdi', 'tar', 'zip', 'gz'])(
  'a .%s file must be one',
  (suffix) => {
    expect(contradiction(saved(suffix), `disk.${suffix}`)).toBeUndefined();
    expect(contradiction(saved('text'), `DISK.${suffix.toUpperCase()}`)).toContain(
      `not a valid .${suffix} file`,
    );
  },
);

test.each([
  ['qcow2', 'disk.raw', /not a valid .raw file: its content is qcow2/],
  ['raw', 'disk.qcow2', /not a valid .qcow2 file/],
  ['page', 'disk.img', /web page/],
  ['page', 'download', /web page/],
])('%s content contradicts the name %s', (kind, name, cause) => {
  expect(contradiction(saved(kind), name)).toMatch(cause);
});

test.each([
  ['qcow2', 'ubuntu.img'],
  ['raw', 'disk.img'],
  ['raw', 'disk.raw'],
  ['iso', 'hybrid.raw'],
  ['raw', 'disk-flat.vmdk'],
  ['tar', 'appliance.ova'],
  ['gz', 'vagrant.box'],
  ['gz', 'chart.tgz'],
  ['zip', 'function.zip'],
  ['zip', 'app.jar'],
  ['tar', 'rootfs.tar'],
  ['page', 'index.html'],
])('%s content passes under the name %s', (kind, name) => {
  expect(contradiction(saved(kind), name)).toBeUndefined();
  expect(() => refusePacked(saved(kind), name, false)).not.toThrow();
});

test.each([
  ['gz', 'disk.qcow2', /set remoteFileName/],
  ['gz', 'get.do', /set remoteFileName/],
  ['lz4', 'disk.raw.lz4', /cannot be unpacked here/],
  ['zip', 'download', /set extract/],
  ['tar', 'disk.raw', /set extract/],
])('%s content does not pass as the disk %s', (kind, name, cure) => {
  expect(() => refusePacked(saved(kind), name, false)).toThrow(cure);
});

test.each(['initrd.img', 'initramfs-lts', 'noble-server-cloudimg-arm64-vmlinuz-generic'])(
  '%s is no disk, and stays compressed',
  (name) => expect(() => refusePacked(saved('gz'), name, false)).not.toThrow(),
);
