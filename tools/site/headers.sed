# Doxygen checks the functions of a header only if the header has an @file.
1s|^|/** @file */|
# In our comments, # is plain text and not a request for a link.
\|^ */// |s| #| \\#|g
