host: 127.0.0.1 # this machine alone. 0.0.0.0 lets in anyone who can reach it: there is no login
port: 7860 # 0: any free one
max_characters: 1000 # in one post
max_posts: 64 # in one request to the API
