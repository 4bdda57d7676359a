export interface PathEffect {
  access: 'read' | 'write' | 'delete';
  path: string;
  recursive: boolean;
}

/** One simple command, or one action of another tool, with its effects. Rules judge each step alone. */
export interface Step {
  /** As the agent wrote it. */
  text: string;
  paths: readonly PathEffect[];
}
