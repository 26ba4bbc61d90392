import { Algorithm } from '../../download/digest';

/** What is known about a type of resource that takes a file. Any other type works too. */
export interface ResourceType {
  /** The server assigns its ids, so the old object and the new one can exist side by side. */
  readonly createsBeforeDestroying?: boolean;
  /** Its provider reads the file only to create it. */
  readonly updatesWithoutFile?: boolean;
  /** Where the object tells the digest of what was uploaded. */
  readonly upload?: {
    readonly argument: string;
    /** An expression that may fail, or give null, if the object has no digest of that kind. */
    readonly digest: (algorithm: Algorithm) => string;
  };
}

export const RESOURCE_TYPES: Record<string, ResourceType | undefined> = {
  stackit_image: {
    createsBeforeDestroying: true,
    updatesWithoutFile: true,
    upload: {
      argument: 'local_file_path',
      digest: (algorithm) => `self.checksum.algorithm == "${algorithm}" ? self.checksum.digest : null`,
    },
  },
  openstack_images_image_v2: {
    updatesWithoutFile: true,
    upload: {
      argument: 'local_file_path',
      digest: (algorithm) =>
        `self.properties.os_hash_algo == "${algorithm}" ? self.properties.os_hash_value : null`,
    },
  },
  local_file: { upload: { argument: 'source', digest: (algorithm) => `self.content_${algorithm}` } },
};
