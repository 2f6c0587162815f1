image: app:v1
