import * as path from 'node:path';
import { temporaryFolder } from '../../support/files';
import { run, succeeded } from '../../support/run';
import { toolsFolder } from '../../support/tools';

const READ_DISK = `
import base64, io, json, os, sys
from unittest import mock
import pycdlib
from cloudinit import helpers
from cloudinit.sources import DataSourceNoCloud as nocloud

image, folder = sys.argv[1:]
iso = pycdlib.PyCdlib()
iso.open(image)
seed = os.path.join(folder, "seed", "nocloud")
os.makedirs(seed)
files = {}
for name in next(iso.walk(joliet_path="/"))[2]:
    joliet, primary = io.BytesIO(), io.BytesIO()
    iso.get_file_from_iso_fp(joliet, joliet_path="/" + name)
    iso.get_file_from_iso_fp(primary, iso_path="/" + name.upper() + ".;1")
    assert joliet.getvalue() == primary.getvalue()
    files[name] = base64.b64encode(joliet.getvalue()).decode()
    with open(os.path.join(seed, name), "wb") as file: file.write(joliet.getvalue())

# It may look at the seed folder, and not at this machine's devices, firmware or kernel.
settings = {"datasource": {"NoCloud": {"fs_label": None}}}
source = nocloud.DataSourceNoCloud(settings, None, helpers.Paths({"cloud_dir": folder, "run_dir": folder}))
with mock.patch.object(nocloud.dmi, "read_dmi_data", return_value=None):
    with mock.patch.object(nocloud, "load_cmdline_data", return_value=False):
        assert source._get_data()
text = lambda raw: raw.decode(errors="replace") if isinstance(raw, bytes) else raw
print(json.dumps({
    "label": iso.pvd.volume_identifier.decode().strip(),
    "files": files,
    "instanceId": source.get_instance_id(),
    "metaData": source.metadata,
    "userData": text(source.userdata_raw),
    "vendorData": text(source.vendordata_raw),
    "network": source.network_config,
}))`;

/** What pycdlib finds in an ISO, and what cloud-init's NoCloud code makes of those files. */
export async function readDisk(image: string) {
  const python = path.join(toolsFolder, 'cloud-init/bin/python');
  const found = JSON.parse(
    succeeded(await run(python, ['-I', '-c', READ_DISK, image, temporaryFolder()])).stdout,
  );
  const files = Object.entries<string>(found.files).map(([name, base64]) => [
    name,
    Buffer.from(base64, 'base64'),
  ]);
  return { ...found, files: Object.fromEntries(files) };
}
