destination = "~/groundwork-example"
greeting    = "Hello"
