// What the samples on images may use without declaring it.
declare const projectId: string;
declare const StackitImage: typeof import('../../examples/stackit-image/stackit').StackitImage;
