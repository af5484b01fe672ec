"""Every parser of replies, requests and files, fed damaged copies of valid input."""
