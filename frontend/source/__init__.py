"""From a user's file to preprocessed text that clang accepts, and clang's errors back to the user's lines."""
