/** What Terraform can start, by name. Each loads its own code, because start-up counts in every plan. */
export type Actions = Record<string, (args: string[]) => Promise<void>>;
